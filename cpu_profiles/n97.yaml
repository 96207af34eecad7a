title: Intel N97
names: [odroid-h4, firewalla-gold-pro]
description: Intel N97, 3.6 GHz
found_in: ODROID-H4, Firewalla Gold Pro
hardware: {core: gracemont, cores: 4, mhz: 3600, port: 2.5gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench

wg_bench: {source: wg-bench, mbit_s: 2950}
