title: Intel Pentium N6005
names: [n6005, odroid-h3-plus]
description: Intel Pentium N6005, 3.3 GHz
found_in: ODROID-H3+
hardware: {core: tremont, cores: 4, mhz: 3300, port: 2.5gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench
  sbc-bench:
    credit: T. Kaiser and contributors, sbc-bench
    url: https://github.com/ThomasKaiser/sbc-bench

wg_bench: {source: wg-bench, mbit_s: 3850}
speeds:
  - source: sbc-bench
    cycles_per_byte: {AES-128-CBC: 2.58, AES-256-CBC: 3.58}
