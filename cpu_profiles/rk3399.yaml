title: Rockchip RK3399
names: [nanopi-r4s, r4s, rockpro64, rock-pi-4]
description: Rockchip RK3399, 1.8 GHz, its two big cores
found_in: NanoPi R4S, ROCKPro64
hardware: {core: cortex-a72, cores: 2, mhz: 1800, port: 1gbit}

sources:
  sbc-bench:
    credit: T. Kaiser and contributors, sbc-bench
    url: https://github.com/ThomasKaiser/sbc-bench

speeds:
  - source: sbc-bench
    cycles_per_byte: {AES-128-CBC: 1.42, AES-256-CBC: 1.84}
