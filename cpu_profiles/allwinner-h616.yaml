title: Allwinner H616
names: [h616, h618, orange-pi-zero2, orange-pi-zero3]
description: Allwinner H616, 1.51 GHz
found_in: Orange Pi Zero 2 and Zero 3
hardware: {core: cortex-a53, cores: 4, mhz: 1512, port: 1gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench
  sbc-bench:
    credit: T. Kaiser and contributors, sbc-bench
    url: https://github.com/ThomasKaiser/sbc-bench

wg_bench: {source: wg-bench, mbit_s: 660}
speeds:
  - source: sbc-bench
    cycles_per_byte: {AES-128-CBC: 1.51, AES-256-CBC: 2.33}
