title: Intel Atom N270
names: [n270]
description: Intel Atom N270, 1.6 GHz
found_in: netbooks of 2008
hardware: {core: bonnell, cores: 1, mhz: 1600, port: 100mbit}

sources:
  sbc-bench:
    credit: T. Kaiser and contributors, sbc-bench
    url: https://github.com/ThomasKaiser/sbc-bench

speeds:
  - source: sbc-bench
    cycles_per_byte: {AES-128-CBC: 61.4, AES-256-CBC: 85.5}
