description: On a long and lossy path, does UDP beat TCP, and do larger buffers help?
cpu: pi4
direction: receive
link_rate: 40mbit/10mbit
link_delay: 30ms
link_jitter: 5ms
link_loss: 0.3%
proto: [udp, tcp]
# The large ones are the most that Linux grants by default.
sndbuf: [16384, 212992]
rcvbuf: [16384, 212992]
exclude:
  - {sndbuf: 16384, rcvbuf: 212992}
  - {sndbuf: 212992, rcvbuf: 16384}
seconds: 6
repeats: 4
