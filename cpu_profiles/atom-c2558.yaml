title: Intel Atom C2558
names: [c2558, sg-4860, rcc-ve-4860]
description: Intel Atom C2558, 2.4 GHz
found_in: Netgate SG-4860 and RCC-VE 4860
hardware: {core: silvermont, cores: 4, mhz: 2400, port: 1gbit}

sources:
  netbenches:
    credit: O. Cochard-Labbé, netbenches
    url: https://github.com/ocochard/netbenches

tunnels:
  - source: netbenches
    note: &series FreeBSD 11.0, OpenVPN 2.4.0
    settings: &router {role: router, traffic: udp, datagram_bytes: 500}
    counts_frames: true
    mbit_s: {AES-256-GCM: 104, AES-128-GCM: 105, none/none: 139}
  - source: netbenches
    use: context  # they are far slower than this core's ciphers explain, and would bend the fit
    note: *series
    settings: *router
    counts_frames: true
    mbit_s: {AES-128-CBC/SHA1: 55, AES-256-CBC/SHA256: 50, BF-CBC/SHA1: 62}
kernel_tunnels:
  - {source: netbenches, vpn: wireguard, mbit_s: 493, datagram_bytes: 500}
