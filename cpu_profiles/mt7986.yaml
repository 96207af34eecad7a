title: MediaTek MT7986
names: [filogic-830, flint2, gl-mt6000, bpi-r3, tuf-ax4200, tuf-ax6000]
description: MediaTek MT7986, 2 GHz
found_in: GL.iNet Flint 2, Banana Pi R3
hardware: {core: cortex-a53, cores: 4, mhz: 2000, port: 2.5gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench
  gl-inet:
    credit: GL.iNet's own figures, as quoted by ZDevilInside
    url: https://github.com/zdevilinside/TheExpatTech

wg_bench: {source: wg-bench, mbit_s: [730, 754, 786, 788, 807, 818, 820, 936, 946]}
kernel_tunnels:
  - {source: gl-inet, vpn: wireguard, mbit_s: 900}
  - {source: gl-inet, vpn: openvpn-dco, mbit_s: 880}
