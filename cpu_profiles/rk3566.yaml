title: Rockchip RK3566
names: [nanopi-r3s, r3s, orange-pi-3b]
description: Rockchip RK3566, 1.8 GHz
found_in: NanoPi R3S, Orange Pi 3B
hardware: {core: cortex-a55, cores: 4, mhz: 1800, port: 1gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench
  sbc-bench:
    credit: T. Kaiser and contributors, sbc-bench
    url: https://github.com/ThomasKaiser/sbc-bench

wg_bench: {source: wg-bench, mbit_s: [544, 695]}
speeds:
  - source: sbc-bench
    cycles_per_byte: {AES-128-CBC: 1.47, AES-256-CBC: 2.28}
