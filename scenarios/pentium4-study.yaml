description: Bačo and Petrucha's study - every CBC cipher and digest on two Pentium 4s
cpu: pentium4
peer_cpu: same
role: endpoint
keying: static
cipher:
  [AES-128-CBC, AES-192-CBC, AES-256-CBC, BF-CBC, CAMELLIA-128-CBC, CAMELLIA-192-CBC, CAMELLIA-256-CBC, CAST5-CBC,
   DES-CBC, DES-EDE-CBC, DES-EDE3-CBC, DESX-CBC, RC2-40-CBC, RC2-64-CBC, RC2-CBC, SEED-CBC]
auth: [MD4, MD5, SHA1, RIPEMD160, SHA224, SHA256, SHA384, SHA512, whirlpool]
compression: [none, lzo]
payload: [random, zero]
repeats: 1
