title: Intel Celeron N4500
names: [n4500]
description: Intel Celeron N4500, 2.8 GHz
found_in: mini PCs
hardware: {core: tremont, cores: 2, mhz: 2800, port: 1gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench
  sbc-bench:
    credit: T. Kaiser and contributors, sbc-bench
    url: https://github.com/ThomasKaiser/sbc-bench

wg_bench: {source: wg-bench, mbit_s: 1540}
speeds:
  - source: sbc-bench
    cycles_per_byte: {AES-128-CBC: 2.58, AES-256-CBC: 3.58}
