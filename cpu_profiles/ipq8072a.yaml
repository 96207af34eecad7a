title: Qualcomm IPQ8072A
names: [ipq8072, ipq8074, dl-wrx36, mx5300]
description: Qualcomm IPQ8072A, 2.2 GHz
found_in: Dynalink DL-WRX36, Linksys MX5300
hardware: {core: cortex-a53, cores: 4, mhz: 2200, port: 1gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench

wg_bench: {source: wg-bench, mbit_s: 758}
