title: Qualcomm IPQ4019
names: [ipq4018, ipq40xx, fritzbox-7530, google-wifi, hap-ac2, gl-b1300]
description: Qualcomm IPQ4019, 717 MHz
found_in: FRITZ!Box 7530, Google Wifi, MikroTik hAP ac2
hardware: {core: cortex-a7, cores: 4, mhz: 717, port: 1gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench

wg_bench: {source: wg-bench, mbit_s: [164, 184]}
