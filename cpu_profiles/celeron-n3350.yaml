title: Intel Celeron N3350
names: [n3350]
description: Intel Celeron N3350, 2.4 GHz
found_in: ZimaBoard 232
hardware: {core: goldmont, cores: 2, mhz: 2400, port: 1gbit}

sources:
  sbc-bench:
    credit: T. Kaiser and contributors, sbc-bench
    url: https://github.com/ThomasKaiser/sbc-bench

speeds:
  - source: sbc-bench
    cycles_per_byte: {AES-128-CBC: 3.93, AES-256-CBC: 5.44}
