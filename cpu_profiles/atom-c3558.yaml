title: Intel Atom C3558
names: [c3558, netgate-6100, netgate-7100]
description: Intel Atom C3558, 2.2 GHz
found_in: Netgate 6100 and 7100, VMware Edge 620
hardware: {core: goldmont, cores: 4, mhz: 2200, port: 2.5gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench

wg_bench: {source: wg-bench, mbit_s: [1170, 1260]}
