title: MediaTek MT7988
names: [filogic-880, bpi-r4]
description: MediaTek MT7988, 1.8 GHz
found_in: Banana Pi R4
hardware: {core: cortex-a73, cores: 4, mhz: 1800, port: 10gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench

wg_bench: {source: wg-bench, mbit_s: 1270}
