title: MediaTek MT7623
names: [bpi-r2]
description: MediaTek MT7623, 1.3 GHz
found_in: Banana Pi R2
hardware: {core: cortex-a7, cores: 4, mhz: 1300, port: 1gbit}

sources:
  sbc-bench:
    credit: T. Kaiser and contributors, sbc-bench
    url: https://github.com/ThomasKaiser/sbc-bench

speeds:
  - source: sbc-bench
    cycles_per_byte: {AES-128-CBC: 38.8, AES-256-CBC: 51.7}
