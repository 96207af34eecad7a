title: Rockchip RK3328
names: [nanopi-r2s, r2s, rock64]
description: Rockchip RK3328, 1.3 GHz
found_in: NanoPi R2S, ROCK64
hardware: {core: cortex-a53, cores: 4, mhz: 1296, port: 1gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench
  sbc-bench:
    credit: T. Kaiser and contributors, sbc-bench
    url: https://github.com/ThomasKaiser/sbc-bench

wg_bench: {source: wg-bench, mbit_s: 234}
speeds:
  - source: sbc-bench
    cycles_per_byte: {AES-128-CBC: 1.55, AES-256-CBC: 2.38}
