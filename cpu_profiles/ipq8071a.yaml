title: Qualcomm IPQ8071A
names: [ipq8071, ax3600, redmi-ax6]
description: Qualcomm IPQ8071A, 1.4 GHz
found_in: Xiaomi AX3600, Redmi AX6
hardware: {core: cortex-a53, cores: 4, mhz: 1400, port: 1gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench

wg_bench: {source: wg-bench, mbit_s: 603}
