description: What does a tunnel over TCP cost, on a clean link and on a long or lossy one?
cpu: gx-412tc
proto: [udp, tcp]
link_rate: 50mbit
link_loss: [0%, 0.5%, 2%]
link_delay: [0ms, 15ms]
seconds: 4
extra_cases:
  - {link_rate: default, link_loss: 0%, link_delay: 0ms}
