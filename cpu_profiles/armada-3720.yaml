title: Marvell Armada 3720
names: [espressobin, sg-1100, sg-2100, netgate-1100, netgate-2100, brume, gl-mv1000]
description: Marvell Armada 3720, 1.2 GHz
found_in: ESPRESSObin, Netgate 1100 and 2100, GL.iNet Brume
hardware: {core: cortex-a53, cores: 2, mhz: 1200, port: 1gbit}

sources:
  sbc-bench:
    credit: T. Kaiser and contributors, sbc-bench
    url: https://github.com/ThomasKaiser/sbc-bench
  toronto:
    credit: Toronto Community Network, benchmark results
    url: https://github.com/tomeshnet/toronto-community-network-docs

speeds:
  - source: sbc-bench
    cycles_per_byte: {AES-128-CBC: 1.55, AES-256-CBC: 2.4}
kernel_tunnels:
  - {source: toronto, vpn: wireguard, mbit_s: [213, 335]}
