title: Broadcom BCM4708
names: [rt-ac68u]
description: Broadcom BCM4708, 800 MHz
found_in: ASUS RT-AC68U
hardware: {core: cortex-a9, cores: 2, mhz: 800, port: 1gbit, instructions: []}

sources:
  chromabox:
    credit: chromabox, openssl_perf
    url: https://github.com/chromabox/openssl_perf

speeds:
  - source: chromabox
    kb_s:
      AES-128-CBC: {1024: 23476}
      AES-256-CBC: {1024: 18093}
      AES-128-GCM: {1024: 11511}
      AES-256-GCM: {1024: 10152}
      SHA1: {1024: 50210}
      SHA256: {1024: 31802}
      SHA512: {1024: 14362}
      CHACHA20-POLY1305: {1024: 47449}
