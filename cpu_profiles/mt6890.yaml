title: MediaTek MT6890
names: [zlt-x28]
description: MediaTek MT6890, 2 GHz
found_in: ZLT X28, a 5G router
hardware: {core: cortex-a55, cores: 4, mhz: 2000, port: 1gbit}

sources:
  mralinp:
    credit: mralinp, benchmarks of the ZLT X28

tunnels:
  - source: mralinp
    note: OpenWrt 23.05, OpenVPN 2.5.8 with OpenSSL; means of both directions
    borrowed: rests on one report, from a box whose clock varied
    settings: {role: endpoint}
    mbit_s: {AES-256-GCM: 79, AES-128-GCM: 78.5, CHACHA20-POLY1305: 78.5}
  - source: mralinp
    use: context
    note: the same with Mbed TLS
    settings: {role: endpoint}
    mbit_s: {AES-256-GCM: 78.5, AES-128-GCM: 80, CHACHA20-POLY1305: 76}
