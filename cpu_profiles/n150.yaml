title: Intel N150
description: Intel N150, 3.6 GHz
found_in: mini PCs and firewalls
hardware: {core: gracemont, cores: 4, mhz: 3600, port: 2.5gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench

wg_bench: {source: wg-bench, mbit_s: 4650}
