title: MediaTek MT7621
names: [edgerouter-x, er-x, beryl, gl-mt1300, rb750gr3, rt-ax53u]
description: MediaTek MT7621, 880 MHz
found_in: EdgeRouter X, GL.iNet Beryl, MikroTik hEX
hardware: {core: mips-1004k, cores: 2, mhz: 880, port: 1gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench
  chromabox:
    credit: chromabox, openssl_perf
    url: https://github.com/chromabox/openssl_perf
  toronto:
    credit: Toronto Community Network, benchmark results
    url: https://github.com/tomeshnet/toronto-community-network-docs
  vyatta:
    credit: Lochnair and users of vyatta-wireguard
    url: https://github.com/Lochnair/vyatta-wireguard/issues/51

wg_bench: {source: wg-bench, mbit_s: [82.5, 93, 98.3, 98.9, 99, 100, 101, 104, 104]}
speeds:
  - source: chromabox
    kb_s:
      AES-128-CBC: {1024: 12164}
      AES-256-CBC: {1024: 9259}
      AES-128-GCM: {1024: 6087}
      AES-256-GCM: {1024: 5255}
      SHA1: {1024: 42386}
      SHA256: {1024: 19805}
      SHA512: {1024: 6294}
      CHACHA20-POLY1305: {1024: 20497}
kernel_tunnels:
  - {source: toronto, vpn: wireguard, mbit_s: [180, 211]}
  - {source: vyatta, vpn: wireguard, mbit_s: [110, 250]}
