title: Intel Celeron N5105
names: [n5105, odroid-h3, v1410]
description: Intel Celeron N5105, 2.9 GHz
found_in: ODROID-H3, Protectli V1410
hardware: {core: tremont, cores: 4, mhz: 2900, port: 2.5gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench
  sbc-bench:
    credit: T. Kaiser and contributors, sbc-bench
    url: https://github.com/ThomasKaiser/sbc-bench

wg_bench: {source: wg-bench, mbit_s: [2460, 3440]}
speeds:
  - source: sbc-bench
    cycles_per_byte: {AES-128-CBC: 2.58, AES-256-CBC: 3.58}
