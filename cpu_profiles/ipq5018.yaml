title: Qualcomm IPQ5018
names: [marble, gl-b3000]
description: Qualcomm IPQ5018, 1 GHz
found_in: GL.iNet Marble
hardware: {core: cortex-a53, cores: 2, mhz: 1000, port: 1gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench

wg_bench: {source: wg-bench, mbit_s: 122}
