description: Sizing pfSense appliances - ciphers, UDP against TCP, and LZO against LZ4
cpu: [atom-c2758, gx-412tc]
cipher: [none, AES-128-CBC, AES-256-CBC, AES-128-GCM, AES-256-GCM, BF-CBC, DES-EDE3-CBC]
auth: SHA1 # with cipher none too, which can therefore be slower than GCM
extra_cases:
  - {cipher: AES-128-CBC, proto: tcp}
  - {cipher: AES-128-CBC, payload: text, compression: [none, lzo, lz4]}
