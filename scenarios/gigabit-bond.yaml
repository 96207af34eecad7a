description: Matveev's study - can bonded tunnels fill a gigabit link between two Opterons?
cpu: opteron-2386
peer_cpu: same
keying: static
layout: bond
link_rate: 1gbit
tunnels: [1, 2, 3]
cipher: [BF-CBC, AES-128-CBC]
auth: [SHA1, none]
extra_cases:
  - {tunnels: 3, cipher: AES-256-CBC}
  - {tunnels: [1, 3], cipher: AES-128-CBC, auth: none, compression: lzo, payload: [text, zero]}
  - {tunnels: 0}
  # A quota can show neither pinning nor the time that a lone packet takes, so these run on the host.
  - {cpu: host, tunnels: 3, cipher: AES-128-CBC, auth: SHA1, pinned: [true, false]}
  - {cpu: host, tunnels: [0, 1, 3], cipher: AES-128-CBC, auth: SHA1, traffic: ping}
