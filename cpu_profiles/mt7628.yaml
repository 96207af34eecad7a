title: MediaTek MT7628
names: [mango, gl-mt300n-v2, mt7688]
description: MediaTek MT7628, 580 MHz
found_in: GL.iNet Mango
hardware: {core: mips-24k, cores: 1, mhz: 580, port: 100mbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench

wg_bench: {source: wg-bench, mbit_s: [18.3, 19.4]}
