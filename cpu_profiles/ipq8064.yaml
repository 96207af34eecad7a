title: Qualcomm IPQ8064
names: [archer-c2600]
description: Qualcomm IPQ8064, 1.4 GHz
found_in: TP-Link Archer C2600
hardware: {core: krait, cores: 2, mhz: 1400, port: 1gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench

wg_bench: {source: wg-bench, mbit_s: [214, 250]}
