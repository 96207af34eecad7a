title: Intel Atom C2758
names: [c2758, sg-8860]
description: Intel Atom C2758, 2.4 GHz
found_in: Supermicro and pfSense appliances
hardware:
  core: silvermont
  cores: 8
  mhz: 2400
  port: 1gbit
  instructions: [simd, aes, clmul]

sources:
  netbenches:
    credit: O. Cochard-Labbé, netbenches
    url: https://github.com/ocochard/netbenches
  miniserver:
    credit: blog.miniserver.it, sizing pfSense 2.4 appliances
    url: https://blog.miniserver.it
  openssl:
    credit: The OpenSSL project, timings in the comments of its 1.1.1w assembly sources
    url: https://github.com/openssl/openssl
  daviddpd:
    credit: daviddpd, openssl speed on an Atom C2750 (the same core and clock)
    url: https://gist.github.com/daviddpd/6e03a84a0feca3b36ad960cfb4aa2396

tunnels:
  - source: netbenches
    note: &series FreeBSD 13 r365415, OpenVPN 2.4.9 with fast-io; the highest rate seen under overload
    settings: {role: router, traffic: udp, datagram_bytes: 500}
    counts_frames: true
    mbit_s: {none/none: 169, AES-256-GCM: 124}
  - source: netbenches
    use: check
    note: *series
    settings: {role: router, traffic: udp, datagram_bytes: 500}
    counts_frames: true
    mbit_s: {AES-128-GCM: 126}

speeds:
  - source: miniserver
    kb_s:
      MD5: {64: 70595, 256: 182173, 1024: 300125, 8192: 369085}
      SHA1: {64: 65474, 256: 148563, 1024: 217116, 8192: 250563}
      SHA256: {64: 49864, 256: 87008, 1024: 107240, 8192: 115149}
      SHA512: {64: 55176, 256: 85171, 1024: 119439, 8192: 135877}
      DES-CBC: {64: 44227, 1024: 45550}
      DES-EDE3-CBC: {64: 16366, 1024: 16546}
    signs_and_verifies_s: {RSA-2048: [199.3, 5580.9], DSA-2048: [521.3, 562.3]}
  - source: miniserver
    note: 400 MB ÷ the time that openvpn --test-crypto took beyond cipher none
    kb_s: {BF-CBC: {10000: 69700}, CAST5-CBC: {10000: 70400}, RC2-CBC: {10000: 30100}, DESX-CBC: {10000: 43400}}
  - source: miniserver
    note: openssl speed without -evp; used only by profiles derived without AES instructions
    aes_instructions: false
    kb_s: {AES-128-CBC: {1024: 119669}, AES-192-CBC: {1024: 102306}, AES-256-CBC: {1024: 88847}}
  - source: daviddpd
    kb_s:
      AES-256-CBC: {64: 239739, 256: 278178, 1024: 289561, 8192: 293484}
  - source: openssl
    note: Silvermont, 64-bit code
    cycles_per_byte: {AES-128-CBC: 5.75, AES-128-GCM: [3.56, 2.88], CHACHA20-POLY1305: [7.03, 2.83]}

kernel_tunnels:
  - {source: netbenches, vpn: wireguard, mbit_s: [656, 835], datagram_bytes: 500}
