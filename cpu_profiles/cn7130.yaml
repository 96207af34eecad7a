title: Cavium CN7130
names: [edgerouter-4, er-4]
description: Cavium CN7130, 1 GHz
found_in: EdgeRouter 4
hardware: {core: octeon-3, cores: 4, mhz: 1000, port: 1gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench

wg_bench: {source: wg-bench, mbit_s: 271}
