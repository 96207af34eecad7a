title: Qualcomm IPQ6018
names: [mr7500]
description: Qualcomm IPQ6018, 1.8 GHz
found_in: Linksys MR7500
hardware: {core: cortex-a53, cores: 4, mhz: 1800, port: 1gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench

wg_bench: {source: wg-bench, mbit_s: [481, 687]}
