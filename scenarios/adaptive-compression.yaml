description: What does adaptive LZO save on data that will not compress?
cpu: pentium4
peer_cpu: same
role: endpoint
keying: static
cipher: BF-CBC
auth: SHA1
compression: [none, lzo, lzo-adaptive]
payload: [random, text]
seconds: 12 # adaptive LZO tries for about 2 s, then rests for 60
