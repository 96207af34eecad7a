title: Qualcomm IPQ8065
names: [r7800]
description: Qualcomm IPQ8065, 1.7 GHz
found_in: Netgear R7800
hardware: {core: krait, cores: 2, mhz: 1700, port: 1gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench

wg_bench: {source: wg-bench, mbit_s: 291}
