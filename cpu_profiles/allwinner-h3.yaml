title: Allwinner H3
names: [h3, orange-pi-pc, nanopi-neo, nanopi-r1]
description: Allwinner H3, 1.3 GHz
found_in: Orange Pi PC, NanoPi NEO and R1
hardware: {core: cortex-a7, cores: 4, mhz: 1300, port: 100mbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench
  sbc-bench:
    credit: T. Kaiser and contributors, sbc-bench
    url: https://github.com/ThomasKaiser/sbc-bench

wg_bench: {source: wg-bench, mbit_s: 295}
speeds:
  - source: sbc-bench
    cycles_per_byte: {AES-128-CBC: 38.9, AES-256-CBC: 51.7}
