title: Qualcomm QCA9558
names: [archer-c7]
description: Qualcomm QCA9558, 720 MHz
found_in: TP-Link Archer C7 v2
hardware: {core: mips-74k, cores: 1, mhz: 720, port: 1gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench

wg_bench: {source: wg-bench, mbit_s: 35.2}
