title: Rockchip RK3568
names: [nanopi-r5s, r5s, nanopi-r5c, r5c, odroid-m1]
description: Rockchip RK3568, 2 GHz
found_in: NanoPi R5S and R5C, ODROID-M1
hardware: {core: cortex-a55, cores: 4, mhz: 2000, port: 2.5gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench
  sbc-bench:
    credit: T. Kaiser and contributors, sbc-bench
    url: https://github.com/ThomasKaiser/sbc-bench

wg_bench: {source: wg-bench, mbit_s: [318, 537]}
speeds:
  - source: sbc-bench
    cycles_per_byte: {AES-128-CBC: 1.47, AES-256-CBC: 2.29}
