description: One small server and many clients - what does each get?
cpu: [pi4, gx-412tc]
layout: server
tunnels: [1, 4, 16, 64]
extra_cases:
  - {tunnels: 4, cipher: CHACHA20-POLY1305}
  - {tunnels: 4, client_ciphers: "AES-256-GCM:CHACHA20-POLY1305"}
