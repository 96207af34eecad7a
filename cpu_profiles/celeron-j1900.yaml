title: Intel Celeron J1900
names: [j1900]
description: Intel Celeron J1900, 2.42 GHz
found_in: Protectli FW1 and many Qotom boxes
hardware: {core: silvermont, cores: 4, mhz: 2420, port: 1gbit, instructions: [simd]}

sources:
  sbc-bench:
    credit: T. Kaiser and contributors, sbc-bench
    url: https://github.com/ThomasKaiser/sbc-bench

speeds:
  - source: sbc-bench
    cycles_per_byte: {AES-128-CBC: 49.2, AES-256-CBC: 69.4}
