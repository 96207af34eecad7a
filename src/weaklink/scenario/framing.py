"""How large a tunnel's packets are, by OpenVPN 2.6's own rules (options.c, mss.c and mtu.c), over IPv4."""

import math
from dataclasses import dataclass

from weaklink.scenario.algorithms import DIGEST_BYTES, NONE, has_64_bit_block, is_aead
from weaklink.scenario.case import Case
from weaklink.scenario.settings import size_and_word

DEFAULT_TUN_MTU = 1500
IP_BYTES = 20
UDP_AND_IP_BYTES = 28
TCP_AND_IP_BYTES = 40  # without options
_TIMESTAMP_BYTES = 12
ETHERNET_WIRE_BYTES = 38  # with preamble, checksum and gap
_DEFAULT_MSSFIX = 1492
ETHERNET_HEADER_BYTES = 14
_TAP_EXTRA_BYTES = 32  # what mssfix allows for that header
_IPV6_EXTRA_BYTES = 20
_AEAD_TAG_BYTES = 16
_FRAGMENT_HEADER_BYTES = 4
_OPCODE_AND_PEER_ID_BYTES = 4
_LENGTH_BYTES = 2  # before each packet in a TCP stream
_WITH_A_HEADER_BYTE = ("stub", "lzo", "lzo-adaptive", "lz4")


@dataclass(frozen=True)
class _Framing:
    """What OpenVPN puts round a packet, in bytes."""

    transport: int  # IP's header, and UDP's or TCP's
    clear: int  # outside the encrypted part
    encrypted: int  # inside it
    block: int  # that CBC pads to; 0 for other modes


def _framing(case: Case) -> _Framing:
    cipher, is_tls = case.ciphers[0], case.keying == "tls"
    is_cbc, block = cipher.endswith("-CBC"), 8 if has_64_bit_block(cipher) else 16
    is_feedback_mode = not (is_cbc or is_aead(cipher) or cipher == NONE)
    packet_id = 4 if is_tls and not is_feedback_mode else 8
    clear = _AEAD_TAG_BYTES if is_aead(cipher) else DIGEST_BYTES[case.auth or NONE] + (0 if cipher == NONE else block)
    clear += _OPCODE_AND_PEER_ID_BYTES if is_tls else 0
    clear += _LENGTH_BYTES if case.proto == "tcp" else 0
    encrypted = (1 if case.compression in _WITH_A_HEADER_BYTE else 0) + (_FRAGMENT_HEADER_BYTES if case.fragment else 0)
    transport = TCP_AND_IP_BYTES if case.proto == "tcp" else UDP_AND_IP_BYTES
    if is_cbc:
        return _Framing(transport, clear, encrypted + packet_id, block)
    return _Framing(transport, clear + packet_id, encrypted, 0)


def mssfix_in_effect(case: Case) -> tuple[int, str]:
    """Returns its size, which is 0 where it is off, and its word: mtu, fixed or none."""
    if case.mssfix is not None:
        return size_and_word(case.mssfix)
    if case.fragment:
        return size_and_word(case.fragment)[0], "mtu"
    if case.tun_mtu in (None, DEFAULT_TUN_MTU):
        return _DEFAULT_MSSFIX, "mtu"
    return case.tun_mtu or 0, "fixed"


def clamped_mss(case: Case) -> int | None:
    """Returns the most that OpenVPN lets TCP put in a segment, with its options. Its log calls that mss_fix."""
    (size, word), framing = mssfix_in_effect(case), _framing(case)
    if not size:
        return None
    if word == "fixed":
        return size - TCP_AND_IP_BYTES
    room = size - framing.clear - (framing.transport if word == "mtu" else 0)
    if word == "mtu" and case.fragment and case.keying == "static":  # worked out before the peer's address is known
        room -= _IPV6_EXTRA_BYTES
    if framing.block:
        room = room // framing.block * framing.block - 1
    return room - framing.encrypted - (_TAP_EXTRA_BYTES if case.dev == "tap" else 0) - TCP_AND_IP_BYTES


def tcp_packet_bytes(case: Case) -> int:
    """Returns the size of a full TCP packet as it enters the tunnel, or the bare link."""
    if not case.tunnels:
        return case.path_mtu
    mtu, mss = case.tun_mtu or DEFAULT_TUN_MTU, clamped_mss(case)
    return min(mtu, mss + TCP_AND_IP_BYTES) if mss else mtu


def full_packet_bytes(case: Case) -> int:
    """Returns that of the case's own traffic, before anything cuts it into fragments."""
    return case.datagram_bytes + UDP_AND_IP_BYTES if case.datagram_bytes else tcp_packet_bytes(case)


def inner_bytes_per_byte(case: Case) -> float:
    """Returns what enters the tunnel for each byte of payload."""
    packet = full_packet_bytes(case)
    payload = case.datagram_bytes or packet - TCP_AND_IP_BYTES - _TIMESTAMP_BYTES
    return (packet + (ETHERNET_HEADER_BYTES if case.dev == "tap" else 0)) / payload


def outer_bytes(case: Case, inner_bytes: int) -> int:
    """Returns the largest IP packet that OpenVPN makes of one that it cannot compress, before the kernel cuts it."""
    if not case.tunnels:
        return inner_bytes
    framing = _framing(case)
    encrypted = inner_bytes + framing.encrypted + (ETHERNET_HEADER_BYTES if case.dev == "tap" else 0)
    if framing.block:
        encrypted = (encrypted // framing.block + 1) * framing.block
    whole = framing.transport + framing.clear + encrypted
    if not case.fragment:
        return whole
    size, word = size_and_word(case.fragment)
    return min(whole, size if word == "mtu" else size + framing.transport)


def packets_per_datagram(case: Case, packed_share: float = 1) -> int:
    """Returns about how many cross the link for each. The tunnel's MTU, `fragment` and the path may each cut it."""
    inner_mtu = (case.tun_mtu or DEFAULT_TUN_MTU) if case.tunnels else case.path_mtu
    count = 0
    for piece in _cut(full_packet_bytes(case), inner_mtu):
        packed = round(piece * packed_share)
        whole, largest = outer_bytes(case.but(fragment=None), packed), outer_bytes(case, packed)
        parts = math.ceil(whole / largest)
        count += parts * len(_cut(math.ceil(whole / parts), case.path_mtu))
    return count


def _cut(packet_bytes: int, mtu: int) -> list[int]:
    """Returns the sizes of an IP packet's fragments."""
    full_ones, rest = divmod(packet_bytes - IP_BYTES, mtu - IP_BYTES)
    return [mtu] * full_ones + ([rest + IP_BYTES] if rest else [])
