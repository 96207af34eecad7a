description: A Pentium 4, had it been given AES instructions
like: pentium4
hardware:
  aes_instructions: true
