title: MediaTek MT7981
names: [filogic-820, beryl-ax, gl-mt3000, brume2, gl-mt2500, openwrt-one, ax3000t]
description: MediaTek MT7981, 1.3 GHz
found_in: GL.iNet Beryl AX and Brume 2, OpenWrt One
hardware: {core: cortex-a53, cores: 2, mhz: 1300, port: 1gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench
  gl-inet:
    credit: GL.iNet's own figures, as quoted by ZDevilInside
    url: https://github.com/zdevilinside/TheExpatTech

wg_bench: {source: wg-bench, mbit_s: [362, 369, 369, 369, 371, 375, 377, 381]}
tunnels:
  - source: gl-inet
    note: '"up to"; the cipher is taken to be the default'
    borrowed: rests on a maker's figure that names no cipher
    mbit_s: {AES-256-GCM: 150}
kernel_tunnels:
  - {source: gl-inet, vpn: wireguard, mbit_s: [300, 355]}
