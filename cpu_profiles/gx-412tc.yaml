title: PC Engines APU2
names: [apu2, apu2c4, apu2d4, apu2e4, apu3, apu4, apu4d4, apu6, amd-gx-412tc]
description: AMD GX-412TC, 1 GHz
found_in: PC Engines APU2
hardware:
  core: jaguar
  cores: 4
  mhz: 1000
  port: 1gbit
  instructions: [simd, avx, aes, clmul]

sources:
  toronto:
    credit: Toronto Community Network, benchmark results
    url: https://github.com/tomeshnet/toronto-community-network-docs
  haarweg:
    credit: haarweg, iperf through an apu2c4
    url: https://pastebin.com/8bAgxRaR
  netbenches:
    credit: O. Cochard-Labbé, netbenches
    url: https://github.com/ocochard/netbenches
  miniserver:
    credit: blog.miniserver.it, sizing pfSense 2.4 appliances
    url: https://blog.miniserver.it

tunnels:
  - source: netbenches
    note: FreeBSD 13 r365248, OpenVPN 2.4.9
    settings: &router {role: router, traffic: udp, datagram_bytes: 500}
    counts_frames: true
    mbit_s: {none/none: 81, AES-128-GCM: 63, AES-256-GCM: 61, AES-128-CBC/SHA1: 46}
  - source: netbenches
    use: check
    note: FreeBSD 12 r365301, OpenVPN 2.4.9
    settings: *router
    counts_frames: true
    mbit_s: {none/none: 76, AES-128-GCM: 60, AES-256-GCM: 59, AES-128-CBC/SHA1: 45}
  - source: netbenches
    use: context
    note: FreeBSD 11.0, OpenVPN 2.4.0 with fast-io; the same box under a faster operating system
    settings: *router
    counts_frames: true
    mbit_s: {none/none: 117, AES-128-GCM: 88, AES-256-GCM: 88, AES-128-CBC/SHA1: 46, BF-CBC/SHA1: 51}
  - source: netbenches
    use: context
    note: FreeBSD 16, OpenVPN 2.7.7; the same box under a slower one
    settings: *router
    counts_frames: true
    mbit_s: {none/none: 48, AES-128-GCM: 39, AES-256-GCM: 39, AES-128-CBC/SHA1: 32}
  - source: haarweg
    use: context
    note: the cipher is taken to be the default
    borrowed: rests on one report that names no cipher
    settings: {role: endpoint}
    mbit_s: {AES-256-GCM: 71}

kernel_tunnels:
  - {source: toronto, vpn: wireguard, mbit_s: 645}
  - {source: netbenches, vpn: wireguard, mbit_s: 381, datagram_bytes: 500}
  - {source: netbenches, vpn: openvpn-dco, mbit_s: 324, datagram_bytes: 500, in_user_space_mbit_s: 36}  # FreeBSD 16, as payload

fast_io_gains:
  - source: netbenches
    note: FreeBSD 13 r365328, OpenVPN 2.4.9
    settings: *router
    mbit_s: {AES-256-GCM: [56, 61], none/none: [80, 79]}

speeds:
  - source: miniserver
    kb_s:
      MD5: {64: 20797, 256: 55150, 1024: 102652, 8192: 135634}
      SHA1: {64: 20775, 256: 49754, 1024: 75995, 8192: 90410}
      SHA256: {64: 18209, 256: 31936, 1024: 39096, 8192: 41116}
      SHA512: {64: 20386, 256: 32141, 1024: 46067, 8192: 51883}
      DES-CBC: {64: 14949, 1024: 15169}
      DES-EDE3-CBC: {64: 5503, 1024: 5543}
    signs_and_verifies_s: {RSA-2048: [99.4, 3517.3], DSA-2048: [260.8, 284.3]}
  - source: miniserver
    note: openssl speed without -evp; used only by profiles derived without AES instructions
    aes_instructions: false
    kb_s: {AES-128-CBC: {1024: 42754}, AES-192-CBC: {1024: 36588}, AES-256-CBC: {1024: 31814}}
