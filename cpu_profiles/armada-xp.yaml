title: Marvell Armada XP
names: [wrt1900ac]
description: Marvell Armada XP, 1.2 GHz
found_in: Linksys WRT1900AC v1
hardware: {core: pj4b, cores: 2, mhz: 1200, port: 1gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench
  toronto:
    credit: Toronto Community Network, benchmark results
    url: https://github.com/tomeshnet/toronto-community-network-docs

wg_bench: {source: wg-bench, mbit_s: 244}
kernel_tunnels:
  - {source: toronto, vpn: wireguard, mbit_s: [280, 338]}
