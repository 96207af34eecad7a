title: Rockchip RK3576
names: [nanopi-r76s, r76s]
description: Rockchip RK3576, 2.2 GHz, its four big cores
found_in: NanoPi R76S
hardware: {core: cortex-a72, cores: 4, mhz: 2200, port: 2.5gbit}

sources:
  sbc-bench:
    credit: T. Kaiser and contributors, sbc-bench
    url: https://github.com/ThomasKaiser/sbc-bench

speeds:
  - source: sbc-bench
    cycles_per_byte: {AES-128-CBC: 1.41, AES-256-CBC: 1.84}
