title: Intel Xeon L5630
names: [l5630]
description: Intel Xeon L5630, 2.13 GHz
found_in: a server of 2010
hardware: {core: westmere, cores: 4, mhz: 2130, port: 1gbit}

sources:
  netbenches:
    credit: O. Cochard-Labbé, netbenches
    url: https://github.com/ocochard/netbenches

tunnels:
  - source: netbenches
    note: FreeBSD 11.0, OpenVPN 2.4.0
    settings: {role: router, traffic: udp, datagram_bytes: 500}
    counts_frames: true
    mbit_s: {AES-256-GCM: 533, AES-128-GCM: 543, none/none: 730,
      AES-128-CBC/SHA1: 260, AES-256-CBC/SHA256: 220, BF-CBC/SHA1: 245}
