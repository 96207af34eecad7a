description: AES-GCM or ChaCha20-Poly1305, with and without AES instructions?
cpu: [pi3b-plus, pi4, pi4-32bit, pi5, atom-c2758, host]
cipher: [AES-256-GCM, CHACHA20-POLY1305]
