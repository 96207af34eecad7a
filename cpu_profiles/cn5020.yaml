title: Cavium CN5020
names: [edgerouter-lite, erlite-3]
description: Cavium CN5020, 500 MHz
found_in: EdgeRouter Lite
hardware: {core: octeon-plus, cores: 2, mhz: 500, port: 1gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench
  vyatta:
    credit: Lochnair and users of vyatta-wireguard
    url: https://github.com/Lochnair/vyatta-wireguard/issues/51

wg_bench: {source: wg-bench, mbit_s: [48.5, 70.9]}
kernel_tunnels:
  - {source: vyatta, vpn: wireguard, mbit_s: 80}
