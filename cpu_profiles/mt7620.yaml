title: MediaTek MT7620
names: [mt7620a, mt7620n]
description: MediaTek MT7620, 580 MHz
found_in: GL.iNet MT300N and MT300A
hardware: {core: mips-24k, cores: 1, mhz: 580, port: 100mbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench

wg_bench: {source: wg-bench, mbit_s: 19.2}
