"""Generates configs, and holds weaklink's reading of each against what a real OpenVPN says of it."""

import random
import re

from helpers import read_config

from weaklink.configs.effect import DEFAULT_DATA_CIPHERS
from weaklink.errors import Unreadable
from weaklink.tools import keys

# In a namespace of its own, it prints its options once it has weighed them all, and then misses that user.
COMMAND = "unshare -n openvpn --verb 4 --suppress-timestamps --config stdin --user no-such-user"
_IDENTITY = keys.identity("server")
_TLS = f"<cert>\n{_IDENTITY.certificate}</cert>\n<key>\n{_IDENTITY.key}</key>\npeer-fingerprint {_IDENTITY.fingerprint}"
_ROLES = [
    f"server 10.8.0.0 255.255.255.0\ndh none\n{_TLS}",
    f"server 10.8.0.0 255.255.255.0\ndh none\ntopology subnet\n{_TLS}",
    f"client\nremote 127.0.0.1\n{_TLS}",
    f"client\nremote 127.0.0.1 443 tcp-client\n{_TLS}",
    f"client\n<connection>\nremote 127.0.0.1\nmssfix 1234\n</connection>\n{_TLS}",
    f"tls-server\ndh none\n{_TLS}",
    f"tls-client\nremote 127.0.0.1\n{_TLS}",
    f"<secret>\n{keys.STATIC_KEY}</secret>\nsetenv opt allow-deprecated-insecure-static-crypto",
    "remote 127.0.0.1",
]
_CIPHERS = ["AES-256-GCM", "aes-128-gcm", "CHACHA20-POLY1305", "AES-256-CBC", "AES-128-CBC"]
_LINES = [
    *(f"{name} {cipher}" for name in ("cipher", "data-ciphers-fallback") for cipher in _CIPHERS[::2] + _CIPHERS[3:4]),
    *(
        f"{name} {a}:{b}"
        for name in ("data-ciphers", "ncp-ciphers")
        for a, b in zip(_CIPHERS[1:], _CIPHERS, strict=False)
    ),
    *("data-ciphers ?NO-SUCH:AES-128-GCM", "auth SHA512", "--auth sha256", "auth none"),
    *(f"compat-mode {version}" for version in ("2.3.6", "2.4.0", "2.5.0", "2.6.0")),
    *("comp-lzo", "comp-lzo no", "comp-lzo yes", "comp-noadapt", "compress", "compress lz4", "compress lz4-v2"),
    *("compress stub-v2", "compress lzo", "allow-compression yes", "allow-compression yes", "allow-compression asym"),
    *("proto udp", "proto udp4", "proto tcp", "dev tap0", "dev-type tun", "dev-type tap", "setenv opt fast-io"),
    *("tun-mtu 1400", "tun-mtu 1300;", "mssfix 1350 # small", "mssfix 0", "mssfix", "fragment 1300", ";fragment 900"),
    *('sndbuf "65536"', "sndbuf 0", "rcvbuf 131072", "disable-dco", "compress migrate", "compress migrate"),
]
_COMPRESSORS = {0: "none", 1: "stub", 2: "lzo", 4: "lz4", 10: "stub", 11: "lz4-v2"}
_ADAPTIVE, _SENDS_COMPRESSED = 1, 2
# Whatever else turns offload off is the kernel's lack, or the test's lack of rights.
_REFUSES_OFFLOAD = r"(?i)^(?!.*(kernel support|cap_net_admin)).*disabl\w+ (data channel offload|DCO)"


def generated(seed):
    draw = random.Random(seed)
    parts = [draw.choice(_ROLES), *draw.choices(_LINES, k=draw.randint(1, 6))]
    draw.shuffle(parts)
    return "\n".join(["dev tun", *parts, ""])


def _options(log):
    """Of the connection that it tries first."""
    own, *connections = re.split(r"Connection profiles \[\d+\]:|Connection profiles END", log)
    pairs = re.findall(r"(?m)^ +([\w.]+) = '?(.*?)'?$", "\n".join([own, *connections[-1:], *connections[:1]]))
    return dict(pairs)


def disagreements(text, log):
    """None where OpenVPN refuses the config. Otherwise what differs, as weaklink's value and OpenVPN's."""
    if "Options error" in log or "library versions" not in log:
        return None
    real = _options(log)
    is_2_6, uses_tls = "OpenVPN 2.6" in log, "ENABLED" in (real["tls_server"], real["tls_client"])
    has_key = uses_tls or real["shared_secret_file"] != "[UNDEF]"
    try:
        config = read_config(text)
    except Unreadable:  # taken for an excerpt, which is right only if it has no key
        return {"refused": (True, False)} if has_key else {}
    offered = real["ncp_ciphers"].upper().split(":")
    first_in_common = next((name for name in DEFAULT_DATA_CIPHERS if name in offered), offered[0])
    cipher = first_in_common if real["tls_client"] == "ENABLED" else offered[0]
    theirs = {
        "offload": not re.search(_REFUSES_OFFLOAD, log, re.MULTILINE) and "disable-dco" not in text,
        "keying": "tls" if uses_tls else "static",
        "cipher": cipher if uses_tls else real["ciphername"].upper() if has_key else "none",
        "auth": real["authname"].upper().replace("NONE", "none") if has_key else "none",
        "proto": real["proto"][:3],
        "dev": (real["dev_type"] if real["dev_type"] != "[UNDEF]" else real["dev"])[:3],
        "tun_mtu": int(real["tun_mtu"]),
        "sndbuf": int(real["sndbuf"]),
        "rcvbuf": int(real["rcvbuf"]),
        "fragment": int(real["fragment"]),
    }
    ours = {"tun_mtu": 1500, "sndbuf": 0, "rcvbuf": 0, "fragment": 0} | config.settings
    ours["offload"] = all(each.only_in_2_6 and not is_2_6 for each in config.offload_blockers)
    if "mssfix" in ours and is_2_6:
        theirs["mssfix"] = int(real["mssfix"])
    if uses_tls:
        ours["offered"], theirs["offered"] = config.effect.offered_ciphers(), offered
    if is_2_6:
        flags, compressor = int(real["comp.flags"]), _COMPRESSORS[int(real["comp.alg"])]
        compressor += "-adaptive" * (compressor == "lzo" and bool(flags & _ADAPTIVE))
        theirs["compression"] = compressor if compressor == "none" or flags & _SENDS_COMPRESSED else "stub"
    return {name: (ours[name], value) for name, value in theirs.items() if ours[name] != value}


def brief(text):
    return re.sub(r"(?s)<(cert|key)>.*?</\1>\n|peer-fingerprint \S+\n|-----BEGIN.*?-----\n(?=</)", "", text).replace(
        "\n", " / "
    )
