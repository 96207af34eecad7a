title: Qualcomm IPQ6000
names: [flint, gl-ax1800, slate-ax, gl-axt1800]
description: Qualcomm IPQ6000, 1.2 GHz
found_in: GL.iNet Flint and Slate AX
hardware: {core: cortex-a53, cores: 4, mhz: 1200, port: 1gbit}

sources:
  wg-bench:
    credit: cyyself and contributors, wg-bench
    url: https://github.com/cyyself/wg-bench
  gl-inet:
    credit: GL.iNet's own figures, as quoted by ZDevilInside
    url: https://github.com/zdevilinside/TheExpatTech

wg_bench: {source: wg-bench, mbit_s: 414}
kernel_tunnels:
  - {source: gl-inet, vpn: wireguard, mbit_s: 550}
  - {source: gl-inet, vpn: openvpn-dco, mbit_s: 560, note: not said to be DCO but far too fast for anything else}
