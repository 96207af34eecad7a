title: Intel Celeron N2930
names: [n2930]
description: Intel Celeron N2930, 2.16 GHz
found_in: fanless mini PCs
hardware: {core: silvermont, cores: 4, mhz: 2160, port: 1gbit, instructions: [simd]}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench

wg_bench: {source: wg-bench, mbit_s: 762}
