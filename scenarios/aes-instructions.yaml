description: What are AES instructions worth? Two CPUs, each with and without them
cpu: [pentium4, profiles/pentium4-with-aes.yaml, atom-c2758, profiles/atom-without-aes.yaml]
cipher: [AES-256-CBC, AES-256-GCM, CHACHA20-POLY1305]
