description: The cases that pull requests to weaklink are gated on
cpu: [pi3b-plus, gx-412tc]
cipher: AES-256-GCM
