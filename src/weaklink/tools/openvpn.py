"""Writes OpenVPN's configuration from a case, and checks its log against that case."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from weaklink.errors import HostError, SampleError, Unsupported, quoted
from weaklink.scenario.algorithms import NONE, find_cipher, find_digest, is_aead
from weaklink.scenario.case import Case, having
from weaklink.scenario.settings import Trait, size_and_word
from weaklink.tools import keys
from weaklink.tools.host_facts import Tools


class _Compressor(NamedTuple):
    directive: str | None
    number: int  # in the log's list of options
    name: str | None  # in the log's line on its start


_COMPRESSORS = {
    NONE: _Compressor(None, 0, None),
    "stub": _Compressor("compress stub", 1, None),
    "lzo": _Compressor("comp-lzo yes", 2, "LZO"),
    "lzo-adaptive": _Compressor("comp-lzo adaptive", 2, "LZO"),
    "lz4": _Compressor("compress lz4", 4, "LZ4"),
    "lz4-v2": _Compressor("compress lz4-v2", 11, "LZ4v2"),
}
_OPTIONS_LISTED = "Current Parameter Settings"
_BUFFER_LIMITS = {"rcvbuf": "net.core.rmem_max", "sndbuf": "net.core.wmem_max"}
_ADAPTIVE_FLAG = 1
_NOT_LOGGED_BY_VALUE = ("fast_io", "txqueuelen")
LISTENING = "link local|Listening for incoming"
KEYED = {"tls": "Initialization Sequence Completed", "static": "link remote|connection established"}


@dataclass(frozen=True)
class End:
    """One OpenVPN process. The listening end of a server has one cipher for each client."""

    listens: bool
    tunnel: int
    ciphers: Sequence[str]
    address: str  # the listening end's
    port: int
    spare_buffer: int | None = None  # receive buffer to ask for where the case names none
    client_folder: str = ""
    clients: Sequence[int] = ()  # the tunnels that end here, if that is more than its own


def client_name(tunnel: int) -> str:
    return f"client-{tunnel}"


def config(case: Case, end: End) -> str:
    lines = [
        f"dev vpn{end.tunnel}",
        f"dev-type {case.dev}",
        "ifconfig-noexec",  # the lab has wired the device already
        "route-noexec",
        "verb 4",
        "suppress-timestamps",
        "providers legacy default",
        "setenv opt disable-dco",  # offload would escape mask and quota; builds without it lack the option
        f"auth {case.auth or 'SHA256'}",
        f"proto {'udp4' if case.proto == 'udp' else 'tcp4-server' if end.listens else 'tcp4-client'}",
        *(
            [f"local {end.address}", f"lport {end.port}"]
            if end.listens
            else [f"remote {end.address} {end.port}", "nobind"]
        ),
        *tuning_directives(case),
    ]
    if end.spare_buffer and case.rcvbuf is None:
        lines.append(f"rcvbuf {end.spare_buffer}")
    if directive := _COMPRESSORS[case.compression or NONE].directive:
        lines += [directive, *(["allow-compression yes"] if case.compresses else [])]
    if case.keying == "static":
        lines += [f"cipher {end.ciphers[0]}", _inline("secret", keys.STATIC_KEY)]
        lines += ["setenv opt allow-deprecated-insecure-static-crypto"]  # for 2.7
    else:
        lines += _tls(case, end)
    return "\n".join(lines) + "\n"


def tuning_directives(case: Case) -> list[str]:
    given = {name.replace("_", "-"): getattr(case, name) for name in having(Trait.DIRECTIVE)}
    return [
        name if value is True else f"{name} {value}"
        for name, value in given.items()
        if value is not None and value is not False
    ]


def _tls(case: Case, end: End) -> list[str]:
    """Always a server and its clients, as most people run it. Point-to-point TLS also idles a second at start."""
    clients = [client_name(tunnel) for tunnel in end.clients or [end.tunnel]]
    own, others = (keys.identity("server"), clients) if end.listens else (keys.identity(clients[0]), ["server"])
    lines = [
        f"data-ciphers {':'.join(dict.fromkeys(end.ciphers))}",
        "tls-timeout 1",
        _inline("cert", own.certificate),
        _inline("key", own.key),
        *(f"peer-fingerprint {keys.identity(name).fingerprint}" for name in others),
    ]
    if not end.listens:
        return [*lines, "client"]
    lines += ["mode server", "tls-server", "dh none", f"client-config-dir {end.client_folder}"]
    return [*lines, "topology subnet", 'push "topology subnet"', "ifconfig 10.2.255.254 255.255.0.0"]


def _inline(tag: str, text: str) -> str:
    return f"<{tag}>\n{text}</{tag}>"


def self_test(program: str, key_file: str) -> list[str]:
    """Returns a command whose time is nearly all AES-256-GCM's: about 14 MB of it."""
    arguments = [program, "--test-crypto", "--setenv", "opt", "allow-deprecated-insecure-static-crypto"]
    return [*arguments, "--secret", key_file, "--cipher", "AES-256-GCM", "--tun-mtu", "3500", "--verb", "0"]


def parse_version(output: str) -> Tools:
    program = re.search(r"^OpenVPN (\d+)\.(\d+)\S*", output, re.MULTILINE)
    if not program:
        raise HostError(f"The OpenVPN to test does not run: --version printed {quoted(output.strip())}.")
    if (int(program[1]), int(program[2])) < (2, 6):
        raise HostError(f"{program[0]} is too old. Install OpenVPN 2.6, or use the docker backend.")
    library = re.search(r"^library versions: ((?:mbed )?\S+ [\d.]+\w*)", output, re.MULTILINE)
    features = output[program.start() :].partition("\n")[0]
    return Tools(program[0].split()[1], library[1] if library else "unknown", has_offload="[DCO]" in features)


def verify_log(log: str, case: Case, end: End) -> list[str]:
    """Raise unless the log shows the data channel that the case asks for. Returns any remarks for the user."""
    for kind, pattern, asked in (
        ("cipher", r"Cipher '([^']+)' initialized", end.ciphers),
        ("digest", r"Using \d+ bit message hash '([^']+)'", [] if all(map(is_aead, end.ciphers)) else [str(case.auth)]),
    ):
        keyed = re.findall(rf"Outgoing (?:Data Channel|Static Key Encryption|Epoch Data key \d+): {pattern}", log)
        if set(map(_canonical, keyed)) != {_canonical(name) for name in asked if name != NONE}:
            raise SampleError(f"OpenVPN ran the {kind} {_listed(keyed)}, not {_listed(asked)}")
    if _option(log, "tuntap_options.disable_dco") == "DISABLED" or "DCO device" in log:
        raise SampleError("OpenVPN used kernel offload, which escapes the emulation")
    if case.compresses and _is_2_7_or_later(log):
        raise Unsupported("from 2.7 on, OpenVPN never compresses what it sends. Use 2.6, as the docker backend does")
    if _OPTIONS_LISTED in log:
        _verify_listed_options(log, case)
    else:
        _verify_without_the_list(log, case)
    if case.compresses and "Compression for sending and receiving enabled" not in log:
        raise SampleError("this OpenVPN does not compress what it sends")
    _verify_buffers(log, case)
    return ["OpenVPN ignores fast-io from 2.7 on"] if case.fast_io and _is_2_7_or_later(log) else []


def _verify_listed_options(log: str, case: Case) -> None:
    algorithm, flags = int(_option(log, "comp.alg") or 0), int(_option(log, "comp.flags") or 0)
    adaptive_as_asked = bool(flags & _ADAPTIVE_FLAG) == (case.compression == "lzo-adaptive")
    if algorithm != _COMPRESSORS[case.compression or NONE].number or not adaptive_as_asked:
        raise SampleError(f"OpenVPN did not run with compression {case.compression}")
    for name in having(Trait.DIRECTIVE):
        if name in _NOT_LOGGED_BY_VALUE or (value := getattr(case, name)) is None:
            continue
        if _option(log, name) != str(size_and_word(value)[0]):
            raise SampleError(f"OpenVPN ran with {name} {_option(log, name)}, not {value}")
    if case.fast_io and not _is_2_7_or_later(log) and _option(log, "fast_io") != "ENABLED":
        raise SampleError("this OpenVPN ignores fast-io")


def _verify_without_the_list(log: str, case: Case) -> None:
    """A build with --enable-small lists no options. It logs these two, and does not start if it lacks another."""
    started = set(re.findall(r"(\w+) compression initializing", log))
    if started != {_COMPRESSORS[case.compression or NONE].name} - {None}:
        raise SampleError(f"OpenVPN did not run with compression {case.compression}")
    sizes = re.findall(r"Data Channel MTU parms .* tun_mtu:(\d+)", log)
    if case.tun_mtu and sizes[-1:] != [str(case.tun_mtu)]:
        raise SampleError(f"OpenVPN ran with tun_mtu {''.join(sizes[-1:]) or 'unknown'}, not {case.tun_mtu}")


def _verify_buffers(log: str, case: Case) -> None:
    """The kernel reports twice the size that it granted."""
    if not (found := re.search(r"Socket Buffers: R=\[\d+->(?P<rcvbuf>\d+)\] S=\[\d+->(?P<sndbuf>\d+)\]", log)):
        return
    caps, cures = [], []
    for name, limit in _BUFFER_LIMITS.items():
        if (granted := int(found[name]) // 2) < (asked := getattr(case, name) or 0):
            caps.append(f"{name} to {granted}")
            cures.append(f"{limit}={asked}")
    if caps:
        raise Unsupported(
            f"this host holds {' and '.join(caps)}, less than the case asks for. Run: sudo sysctl -w {' '.join(cures)}"
        )


def _is_2_7_or_later(log: str) -> bool:
    found = re.search(r"^OpenVPN (\d+)\.(\d+)", log, re.MULTILINE)
    return bool(found and (int(found[1]), int(found[2])) >= (2, 7))


def _option(log: str, name: str) -> str | None:
    found = re.search(rf"^\s*{re.escape(name)} = (\S+)", log, re.MULTILINE)
    return found[1] if found else None


def _canonical(name: str) -> str:
    return find_cipher(name) or find_digest(name) or name


def _listed(names: Sequence[str]) -> str:
    return " and ".join(sorted(set(names))) or NONE


def statistics(log: str) -> dict[str, int]:
    """The counters that SIGUSR2 makes a client or point-to-point process print."""
    return {name: int(value) for name, value in re.findall(r"^([\w/ -]+) bytes,(\d+)$", log, re.MULTILINE)}


def complaint(log: str) -> str:
    """The lines that say why OpenVPN ended."""
    if told := re.search(r"(SIG\w+)\[hard,\] received", log):
        return f"it was ended by {told[1]}"
    last = re.split(KEYED["tls"], log)[-1].splitlines()  # it survived whatever came before
    lines = [line for line in last if re.search(r"(?i)error|cannot|failed|not supported|not found", line)]
    reasons = [line for line in lines if not line.startswith(" ") and "Exiting due to" not in line]
    return " | ".join(reasons[-2:])[:400] or f"its log gives no reason, and ends {quoted(''.join(last[-1:]))}"
