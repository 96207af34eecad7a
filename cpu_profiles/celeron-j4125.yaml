title: Intel Celeron J4125
names: [j4125, vp2410, ds920-plus]
description: Intel Celeron J4125, 2.7 GHz
found_in: Protectli VP2410, Synology DS920+
hardware: {core: goldmont-plus, cores: 4, mhz: 2700, port: 1gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench
  sbc-bench:
    credit: T. Kaiser and contributors, sbc-bench
    url: https://github.com/ThomasKaiser/sbc-bench

wg_bench: {source: wg-bench, mbit_s: 2120}
speeds:
  - source: sbc-bench
    cycles_per_byte: {AES-128-CBC: 2.66, AES-256-CBC: 3.67}
