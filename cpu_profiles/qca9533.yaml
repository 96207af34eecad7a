title: Qualcomm QCA9533
names: [qca9531, mudi, gl-e750, gl-ar300m, wr841n]
description: Qualcomm QCA9533, 650 MHz
found_in: GL.iNet Mudi and AR300M, TP-Link WR841N
hardware: {core: mips-24k, cores: 1, mhz: 650, port: 100mbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench

wg_bench: {source: wg-bench, mbit_s: [19, 19.2]}
