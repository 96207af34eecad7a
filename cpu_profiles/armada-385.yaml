title: Marvell Armada 385
names: [armada-38x, turris-omnia, wrt1900acs, wrt3200acm, sg-3100]
description: Marvell Armada 385, 1.6 GHz
found_in: Turris Omnia, Linksys WRT1900ACS and WRT3200ACM, Netgate SG-3100
hardware: {core: cortex-a9, cores: 2, mhz: 1600, port: 1gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench
  sbc-bench:
    credit: T. Kaiser and contributors, sbc-bench
    url: https://github.com/ThomasKaiser/sbc-bench

wg_bench: {source: wg-bench, mbit_s: [347, 361, 426]}
speeds:
  - source: sbc-bench
    cycles_per_byte: {AES-128-CBC: 28.6, AES-256-CBC: 34.1}
