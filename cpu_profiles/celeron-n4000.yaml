title: Intel Celeron N4000
names: [n4000, hp-t430]
description: Intel Celeron N4000, 2.6 GHz
found_in: HP t430
hardware: {core: goldmont-plus, cores: 2, mhz: 2600, port: 1gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench

wg_bench: {source: wg-bench, mbit_s: 1060}
