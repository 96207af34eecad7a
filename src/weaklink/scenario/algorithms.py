"""The ciphers and digests of OpenVPN 2.6 with OpenSSL 3, as a table, so that validation runs no program."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from weaklink.errors import quoted, suggestion

NONE = "none"
_MOST_LISTED = 64  # one for each client of the largest lab; OpenVPN itself takes about ten
_KEY_BITS = (128, 192, 256)
_BLOCK_MODES = ("CBC", "CFB", "CFB1", "CFB8", "OFB")

CIPHERS: tuple[str, ...] = (
    "AES-256-GCM",
    "AES-128-GCM",
    "CHACHA20-POLY1305",
    "AES-192-GCM",
    NONE,
    *(f"{name}-{bits}-{mode}" for name in ("AES", "CAMELLIA", "ARIA") for mode in _BLOCK_MODES for bits in _KEY_BITS),
    *(f"ARIA-{bits}-GCM" for bits in _KEY_BITS),
    *(f"{name}-{mode}" for name in ("DES", "DES-EDE3") for mode in _BLOCK_MODES),
    *(f"{name}-{mode}" for name in ("BF", "CAST5", "DES-EDE", "RC2", "SEED", "SM4") for mode in ("CBC", "CFB", "OFB")),
    "DESX-CBC",
    "RC2-40-CBC",
    "RC2-64-CBC",
)

DIGEST_BYTES: dict[str, int] = {
    "SHA256": 32, "SHA1": 20, "SHA224": 28, "SHA384": 48, "SHA512": 64, NONE: 0,
    "MD4": 16, "MD5": 16, "RIPEMD160": 20, "whirlpool": 64, "MD5-SHA1": 36,
    "SHA512-224": 28, "SHA512-256": 32, "SHA3-224": 28, "SHA3-256": 32, "SHA3-384": 48, "SHA3-512": 64,
    "BLAKE2b512": 64, "BLAKE2s256": 32, "SM3": 32,
}  # fmt: skip

SIGNATURES = ("RSA-1024", "RSA-2048", "RSA-3072", "RSA-4096", "DSA-1024", "DSA-2048", "ECDSA-P256", "ECDSA-P384")


def _bare(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


_CIPHER_SPELLINGS = {_bare(name): name for name in CIPHERS} | {
    "chacha": "CHACHA20-POLY1305",
    "chacha20": "CHACHA20-POLY1305",
    "chachapoly": "CHACHA20-POLY1305",
    "blowfish": "BF-CBC",
    "3des": "DES-EDE3-CBC",
    "null": NONE,
    "no": NONE,
    "off": NONE,
}
_DIGEST_SPELLINGS = {prefix + _bare(name): name for name in DIGEST_BYTES for prefix in ("", "rsa", "hmac")} | {
    "sha2224": "SHA224",
    "sha2256": "SHA256",
    "sha2384": "SHA384",
    "sha2512": "SHA512",
    "rmd160": "RIPEMD160",
    "null": NONE,
    "no": NONE,
    "off": NONE,
}


def find_cipher(typed: str) -> str | None:
    return _CIPHER_SPELLINGS.get(_bare(typed))


def find_digest(typed: str) -> str | None:
    return _DIGEST_SPELLINGS.get(_bare(typed))


def find_signature(typed: str) -> str | None:
    return next((name for name in SIGNATURES if _bare(name) == _bare(typed)), None)


def parse_algorithm(typed: str, known: Collection[str]) -> str:
    if name := next(
        (each for each in (find_cipher(typed), find_digest(typed), find_signature(typed)) if each in known), None
    ):
        return name
    raise ValueError(f"{quoted(typed)} is unknown. {suggestion(typed, known)}")


parse_cipher, parse_digest = partial(parse_algorithm, known=CIPHERS), partial(parse_algorithm, known=DIGEST_BYTES)
PRIMITIVES = tuple(name for name in (*CIPHERS, *DIGEST_BYTES) if name != NONE)


def cipher_names(listed: str) -> list[str]:
    """Splits a list that is joined by colons."""
    if listed.count(":") >= _MOST_LISTED:
        raise ValueError(f"lists over {_MOST_LISTED} ciphers, which is the limit. Shorten it.")
    return listed.split(":")


def parse_pair(typed: str, usual_digest: str | None = None) -> str:
    """CIPHER/DIGEST, or an AEAD cipher alone."""
    named, _, digest = typed.strip().partition("/")
    if is_aead(cipher := parse_cipher(named)):
        return cipher
    if not (digest := digest or usual_digest or ""):
        raise ValueError(f"{cipher} needs its digest. Write {cipher}/SHA256, or {cipher}/none.")
    return f"{cipher}/{parse_digest(digest)}"


def is_aead(cipher: str) -> bool:
    return cipher.endswith(("-GCM", "-POLY1305"))


def works_with_static_key(cipher: str) -> bool:
    return cipher == NONE or cipher.endswith("-CBC")


def has_64_bit_block(cipher: str) -> bool:
    return cipher.startswith(("BF-", "CAST5-", "DES", "RC2-"))


@dataclass(frozen=True)
class Weakness:
    what: str
    danger: str  # the rest of a sentence, which several values may share

    def __str__(self) -> str:
        return f"{self.what} {self.danger}"


def weakness(setting: str, value: object) -> Weakness | None:
    """Returns why a value is unsafe to deploy, however fast it is."""
    if setting == "cipher" and value == NONE:
        return Weakness("cipher none", "does not encrypt")
    if setting == "cipher" and has_64_bit_block(str(value)):
        return Weakness(str(value), "has a 64-bit block (SWEET32)")
    if setting == "auth" and value == NONE:
        return Weakness("auth none", "lets anyone alter packets")
    if setting == "auth" and value in ("MD4", "MD5", "MD5-SHA1", "SHA1"):
        return Weakness(str(value), "is an obsolete digest")
    if setting == "compression" and value not in (None, NONE, "stub"):
        return Weakness("compression", "can leak secrets (VORACLE)")
    return None
