title: Intel Celeron J4105
names: [j4105, odroid-h2, wyse-5070]
description: Intel Celeron J4105, 2.5 GHz
found_in: ODROID-H2, Dell Wyse 5070
hardware: {core: goldmont-plus, cores: 4, mhz: 2500, port: 1gbit}

sources:
  sbc-bench:
    credit: T. Kaiser and contributors, sbc-bench
    url: https://github.com/ThomasKaiser/sbc-bench

speeds:
  - source: sbc-bench
    cycles_per_byte: {AES-128-CBC: 2.54, AES-256-CBC: 3.5}
