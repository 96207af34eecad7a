title: Broadcom BCM6750
names: [rt-ax58u, rt-ax82u]
description: Broadcom BCM6750, 1.5 GHz
found_in: ASUS RT-AX58U and RT-AX82U
hardware: {core: cortex-a7, cores: 3, mhz: 1500, port: 1gbit}

sources:
  router-map:
    credit: felix-fly and contributors, router-map
    url: https://github.com/felix-fly/router-map

speeds:
  - source: router-map
    borrowed: rests on a list that names no block size, and may mean CBC
    cycles_per_byte: {AES-128-CBC: 39.6}
