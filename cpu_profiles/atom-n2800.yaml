title: Intel Atom N2800
names: [n2800]
description: Intel Atom N2800, 1.86 GHz
found_in: DN2800MT boards
hardware: {core: bonnell, cores: 2, mhz: 1860, port: 1gbit}

sources:
  sbc-bench:
    credit: T. Kaiser and contributors, sbc-bench
    url: https://github.com/ThomasKaiser/sbc-bench

speeds:
  - source: sbc-bench
    cycles_per_byte: {AES-128-CBC: 60.9, AES-256-CBC: 85.7}
