title: Marvell CN9130
names: [puzzle-m902]
description: Marvell CN9130, 2.2 GHz
found_in: iEi Puzzle-M902
hardware: {core: cortex-a72, cores: 4, mhz: 2200, port: 2.5gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench

wg_bench: {source: wg-bench, mbit_s: 1430}
