description: An Atom C2758 whose AES instructions are switched off
like: atom-c2758
hardware:
  aes_instructions: false
