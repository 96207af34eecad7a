title: MediaTek MT7622
names: [e8450, rt3200, wax206, bpi-r64]
description: MediaTek MT7622, 1.35 GHz
found_in: Linksys E8450, Belkin RT3200, Netgear WAX206
hardware: {core: cortex-a53, cores: 2, mhz: 1350, port: 1gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench
  chromabox:
    credit: chromabox, openssl_perf
    url: https://github.com/chromabox/openssl_perf

wg_bench: {source: wg-bench, mbit_s: [368, 381, 391]}
speeds:
  - source: chromabox
    kb_s:
      AES-128-CBC: {1024: 895299}
      AES-256-CBC: {1024: 581097}
      AES-128-GCM: {1024: 548188}
      AES-256-GCM: {1024: 486269}
      SHA1: {1024: 317573}
      SHA256: {1024: 304574}
      SHA512: {1024: 101026}
      CHACHA20-POLY1305: {1024: 211368}
