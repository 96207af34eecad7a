title: Intel Atom E3825
names: [e3825]
description: Intel Atom E3825, 1.33 GHz
found_in: MinnowBoard MAX
hardware: {core: silvermont, cores: 2, mhz: 1330, port: 1gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench
  sbc-bench:
    credit: T. Kaiser and contributors, sbc-bench
    url: https://github.com/ThomasKaiser/sbc-bench

wg_bench: {source: wg-bench, mbit_s: 259}
speeds:
  - source: sbc-bench
    cycles_per_byte: {AES-128-CBC: 5.91, AES-256-CBC: 8.17}
