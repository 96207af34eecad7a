title: Intel Atom x5-Z8350
names: [z8350, x5-z8350, atomic-pi, wyse-3040]
description: Intel Atom x5-Z8350, 1.92 GHz
found_in: Atomic Pi, Dell Wyse 3040
hardware: {core: airmont, cores: 4, mhz: 1920, port: 1gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench
  sbc-bench:
    credit: T. Kaiser and contributors, sbc-bench
    url: https://github.com/ThomasKaiser/sbc-bench
  toronto:
    credit: Toronto Community Network, benchmark results
    url: https://github.com/tomeshnet/toronto-community-network-docs

wg_bench: {source: wg-bench, mbit_s: 581}
speeds:
  - source: sbc-bench
    cycles_per_byte: {AES-128-CBC: 6.41, AES-256-CBC: 8.83}
kernel_tunnels:
  - {source: toronto, vpn: wireguard, mbit_s: 665}
