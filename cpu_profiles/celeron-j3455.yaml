title: Intel Celeron J3455
names: [j3455, ds918-plus]
description: Intel Celeron J3455, 2.3 GHz
found_in: Synology DS918+
hardware: {core: goldmont, cores: 4, mhz: 2300, port: 1gbit}

sources:
  sbc-bench:
    credit: T. Kaiser and contributors, sbc-bench
    url: https://github.com/ThomasKaiser/sbc-bench

speeds:
  - source: sbc-bench
    cycles_per_byte: {AES-128-CBC: 3.92, AES-256-CBC: 5.43}
