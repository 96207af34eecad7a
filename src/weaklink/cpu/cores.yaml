# What each kind of core costs. docs/profiles.md has the method.
#
# mbit_s_per_ghz
#           wg-bench's Mbit/s for each core and GHz: the median over the CPUs with that core. Where there is no result,
#           it is a relative's, scaled by sbc-bench's 7-zip score for each MHz, or judged. No OpenVPN figure enters.
# software  Cycles a byte, for AES-128-CBC, AES-128-GCM, ChaCha20-Poly1305, SHA1, SHA256 and SHA512.
# hardware  With their instructions: AES-128-CBC and AES-128-GCM, then SHA1 and SHA256 where the core has those.
#
# Cycles are from sbc-bench (T. Kaiser), openssl_perf (chromabox), aesbench (T. Lelégard), router-map (felix-fly) and the
# comments in OpenSSL's assembly sources. Gaps are filled from the nearest relative, by a model's judgement.

# Arm
arm11: {title: ARM11, names: [arm1176, armv6], mbit_s_per_ghz: 23, instructions: [], software: [45, 90, 30, 20, 35, 100]}
cortex-a7: {title: Cortex-A7, mbit_s_per_ghz: 58, instructions: [simd], software: [39.5, 54, 17.5, 19, 33, 39]}
cortex-a9: {title: Cortex-A9, mbit_s_per_ghz: 87, instructions: [simd], software: [28, 54, 10, 16, 25, 55]}
pj4b: {title: PJ4B, mbit_s_per_ghz: 100, instructions: [], software: [28, 54, 17, 16, 25, 55]}
krait: {title: Krait, mbit_s_per_ghz: 85, instructions: [simd], software: &a15 [21, 32, 6.5, 7, 13, 16]}
cortex-a15: {title: Cortex-A15, mbit_s_per_ghz: 118, instructions: [simd], software: *a15}  # mbit_s_per_ghz: the A72's, by 7-zip
cortex-a17: {title: Cortex-A17, mbit_s_per_ghz: 135, instructions: [simd], software: *a15}  # mbit_s_per_ghz: the A72's, by 7-zip
cortex-a53: &a53
  title: Cortex-A53
  names: [brahma-b53]
  mbit_s_per_ghz: 100
  instructions: [simd, aes, clmul, sha]
  software: [22, 30, 6.2, 8, 15.5, 10]
  hardware: [1.6, 2.2, 2.3, 2.4]
cortex-a55: {<<: *a53, title: Cortex-A55, names: [], mbit_s_per_ghz: 70}
cortex-a72: &a72
  title: Cortex-A72
  mbit_s_per_ghz: 138
  instructions: [simd, aes, clmul, sha]
  software: [35.5, 48, 5.8, 9, 12, 9]
  hardware: [1.3, 1.4, 1.9, 2.3]
cortex-a73: {<<: *a72, title: Cortex-A73, mbit_s_per_ghz: 176}
cortex-a76: {<<: *a72, title: Cortex-A76, mbit_s_per_ghz: 296, software: [20, 28, 4.8, 5, 8, 6]}

# MIPS
mips-24k: {title: MIPS 24K, names: [mips-24kc, mips-24kec], mbit_s_per_ghz: 33, instructions: [], software: [69, 140, 44, 31, 63, 140]}
mips-74k: {title: MIPS 74K, names: [mips-74kc], mbit_s_per_ghz: 47, instructions: [], software: &mips [72, 145, 43, 21, 44, 140]}
mips-1004k: {title: MIPS 1004K, names: [mips-1004kc], mbit_s_per_ghz: 57, instructions: [], software: *mips}
octeon-plus: {title: Octeon Plus, mbit_s_per_ghz: 60, instructions: [], software: *mips}
octeon-3: {title: Octeon III, mbit_s_per_ghz: 68, instructions: [], software: *mips}

# Intel
netburst: {title: NetBurst, mbit_s_per_ghz: 66, instructions: [], software: [56, 75, 21.8, 10.6, 28, 34.6]}  # mbit_s_per_ghz: judged
bonnell:  # mbit_s_per_ghz: Silvermont's, by 7-zip
  {title: Bonnell, names: [saltwell], mbit_s_per_ghz: 66, instructions: [simd], software: [61, 74, 16, 9.5, 27, 20]}
silvermont: &silvermont
  title: Silvermont
  mbit_s_per_ghz: 97
  instructions: [simd, aes, clmul]
  software: [49.5, 32, 9.9, 9.6, 20.8, 17.7]
  hardware: [5.75, 6.44]
airmont: {<<: *silvermont, title: Airmont, mbit_s_per_ghz: 76}
goldmont: &goldmont
  title: Goldmont
  mbit_s_per_ghz: 138
  instructions: [simd, aes, clmul, sha]
  software: [11, 18, 5.0, 6.7, 19, 14]
  hardware: [3.82, 2.34, 1.7, 4.2]
goldmont-plus: {<<: *goldmont, title: Goldmont Plus, mbit_s_per_ghz: 200, hardware: [2.6, 2.0, 1.7, 4.2]}
tremont: {<<: *goldmont, title: Tremont, mbit_s_per_ghz: 275, software: [10, 14, 3.8, 5.5, 13, 9], hardware: [2.6, 1.3, 1.7, 3]}
gracemont:
  title: Gracemont
  mbit_s_per_ghz: 317
  instructions: [simd, avx, avx2, aes, clmul, sha]
  software: [9, 12, 2.6, 4.5, 10, 7]
  hardware: [2.0, 0.9, 1.5, 2.2]
westmere:  # mbit_s_per_ghz: judged
  title: Westmere
  mbit_s_per_ghz: 275
  instructions: [simd, aes, clmul]
  software: [9.5, 14.1, 4.9, 5.9, 12.8, 10.6]
  hardware: [3.77, 3.03]

# AMD
geode: {title: Geode, mbit_s_per_ghz: 33, instructions: [], software: [144, 290, 60, 66, 161, 400]}  # mbit_s_per_ghz: judged
k10: {title: K10, mbit_s_per_ghz: 200, instructions: [], software: [17.6, 25.3, 8.7, 6.26, 14.9, 9.57]}  # mbit_s_per_ghz: judged
bobcat:  # mbit_s_per_ghz: Silvermont's, by 7-zip
  {title: Bobcat, mbit_s_per_ghz: 96, instructions: [simd], software: [43, 53, 13, 12, 24, 15]}
jaguar:  # mbit_s_per_ghz: Bobcat's, and the 15% more that AMD claimed
  title: Jaguar
  names: [puma]
  mbit_s_per_ghz: 110
  instructions: [simd, avx, aes, clmul]
  software: [23.4, 32, 9.9, 11, 24, 19]
  hardware: [5, 4.5]
