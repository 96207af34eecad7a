title: Intel N100
names: [eq12]
description: Intel N100, 3.4 GHz
found_in: mini PCs and firewalls, such as the Beelink EQ12
hardware: {core: gracemont, cores: 4, mhz: 3400, port: 2.5gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench
  parkroyk:
    credit: parkroyk, a speed test through pfSense
    url: https://parkroyk.blogspot.com/2024

wg_bench: {source: wg-bench, mbit_s: [3970, 4650]}
kernel_tunnels:
  - {source: parkroyk, vpn: wireguard, mbit_s: [636, 658]}
