title: Broadcom BCM4908
names: [rt-ax86u, rt-ax88u]
description: Broadcom BCM4908, 1.8 GHz
found_in: ASUS RT-AX86U and RT-AX88U
hardware: {core: cortex-a53, cores: 4, mhz: 1800, port: 1gbit}

sources:
  router-map:
    credit: felix-fly and contributors, router-map
    url: https://github.com/felix-fly/router-map

speeds:
  - source: router-map
    borrowed: rests on a list that names no block size
    cycles_per_byte: {AES-128-GCM: 2.59}
