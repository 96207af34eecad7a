description: What do packet sizes, fragments and a narrow path cost?
cpu: gx-412tc
tun_mtu: [1200, 1500]
extra_cases:
  - {tun_mtu: [1500, 6000], mssfix: 0} # the kernel fragments, which many real paths do not allow
  - {tun_mtu: 9000, mssfix: 0, path_mtu: 9100} # jumbo frames
  - {tun_mtu: 1500, path_mtu: 1400, mssfix: [default, 1300]}
  - {tun_mtu: 1500, path_mtu: 1400, mssfix: 0, fragment: 1300}
