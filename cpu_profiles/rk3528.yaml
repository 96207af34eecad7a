title: Rockchip RK3528
names: [e20c]
description: Rockchip RK3528, 2 GHz
found_in: Radxa E20C
hardware: {core: cortex-a53, cores: 4, mhz: 2000, port: 1gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench

wg_bench: {source: wg-bench, mbit_s: 620}
