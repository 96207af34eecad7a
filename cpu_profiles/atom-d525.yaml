title: Intel Atom D525
names: [d525]
description: Intel Atom D525, 1.8 GHz
found_in: firewall boards of 2010
hardware: {core: bonnell, cores: 2, mhz: 1800, port: 1gbit}

sources:
  sbc-bench:
    credit: T. Kaiser and contributors, sbc-bench
    url: https://github.com/ThomasKaiser/sbc-bench

speeds:
  - source: sbc-bench
    borrowed: taken from the Atom N270, which has the same core
    cycles_per_byte: {AES-128-CBC: 61.4, AES-256-CBC: 85.5}
