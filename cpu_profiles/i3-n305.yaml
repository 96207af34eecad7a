title: Intel Core i3-N305
names: [n305]
description: Intel Core i3-N305, 3.8 GHz
found_in: ODROID-H4 Ultra
hardware: {core: gracemont, cores: 8, mhz: 3800, port: 2.5gbit}

sources:
  sbc-bench:
    credit: T. Kaiser and contributors, sbc-bench
    url: https://github.com/ThomasKaiser/sbc-bench

speeds:
  - source: sbc-bench
    cycles_per_byte: {AES-128-CBC: 2.01, AES-256-CBC: 2.77}
