title: Broadcom BCM4906
names: [rt-ac86u]
description: Broadcom BCM4906, 1.8 GHz
found_in: ASUS RT-AC86U
hardware: {core: cortex-a53, cores: 2, mhz: 1800, port: 1gbit}

sources:
  router-map:
    credit: felix-fly and contributors, router-map
    url: https://github.com/felix-fly/router-map

speeds:
  - source: router-map
    borrowed: rests on a list that names no block size
    cycles_per_byte: {AES-128-GCM: 2.58}
