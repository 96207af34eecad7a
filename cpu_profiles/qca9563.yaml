title: Qualcomm QCA9563
names: [slate, gl-ar750s]
description: Qualcomm QCA9563, 775 MHz
found_in: GL.iNet Slate, UniFi AC
hardware: {core: mips-74k, cores: 1, mhz: 775, port: 1gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench

wg_bench: {source: wg-bench, mbit_s: 35.6}
