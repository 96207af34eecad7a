title: Intel N95
description: Intel N95, 3.4 GHz
found_in: mini PCs
hardware: {core: gracemont, cores: 4, mhz: 3400, port: 1gbit}

sources:
  sbc-bench:
    credit: T. Kaiser and contributors, sbc-bench
    url: https://github.com/ThomasKaiser/sbc-bench

speeds:
  - source: sbc-bench
    cycles_per_byte: {AES-128-CBC: 2.01, AES-256-CBC: 2.77}
