title: Rockchip RK3588
names: [rk3588s, nanopi-r6s, r6s, nanopi-r6c, rock-5b, orange-pi-5]
description: Rockchip RK3588, 2.3 GHz, its four big cores
found_in: NanoPi R6S, ROCK 5B, Orange Pi 5
hardware: {core: cortex-a76, cores: 4, mhz: 2300, port: 2.5gbit}

sources:
  sbc-bench:
    credit: T. Kaiser and contributors, sbc-bench
    url: https://github.com/ThomasKaiser/sbc-bench

speeds:
  - source: sbc-bench
    cycles_per_byte: {AES-128-CBC: 1.29, AES-256-CBC: 1.79}
