title: Rockchip RK3288
names: [tinker-board]
description: Rockchip RK3288, 1.8 GHz
found_in: ASUS Tinker Board
hardware: {core: cortex-a17, cores: 4, mhz: 1800, port: 1gbit}

sources:
  sbc-bench:
    credit: T. Kaiser and contributors, sbc-bench
    url: https://github.com/ThomasKaiser/sbc-bench

speeds:
  - source: sbc-bench
    cycles_per_byte: {AES-128-CBC: 20, AES-256-CBC: 27.2}
