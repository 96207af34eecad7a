"""What is sent through a tunnel, and how well it compresses."""

import hashlib
import random
import statistics
import zlib
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from weaklink.errors import InputError

_TEXT_BYTES = 2**18
_MAX_FILE_BYTES = 2**22
_PACKET_BYTES = 1350  # about one TCP segment in a stock tunnel
_PACKETS_EXAMINED = 200
_LIKE_ZEROS, _LIKE_RANDOM = 0.1, 0.9  # compressed size ÷ size
_LZO_PER_DEFLATE = 1.35  # assumed: LZO and LZ4 pack about a third less tightly
_RATIO_OF_ZEROS = 0.02
_MIXTURES = 20
_WORDS = """
the of and to in that is for it with as was on be at by this from or have not are but which they one all
their there been when will more would about other into could time these first only after people between
through network packet router tunnel message server request should because against without however
another example following information different important connection government something
""".split()


@dataclass(frozen=True)
class Payload:
    kind: str  # random, zero or text: the built-in payload that a compressor finds most alike
    ratio: float  # compressed size ÷ size, packet by packet
    content: bytes = b""  # empty where iperf3 or /dev/zero supplies it

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    def datagram(self, size: int) -> bytes:
        """Returns so many bytes that compress as the whole does on average, since iperf3 repeats one datagram."""
        if not self.content:
            return bytes(size) if self.kind == "zero" else random.Random(0).randbytes(size)
        pieces = sorted((each for each in _packets(self.content, size) if len(each) == size), key=_packed_size)
        # A file may hold only the very compressible and the incompressible.
        mixed = [pieces[0][:cut] + pieces[-1][cut:] for cut in range(0, size, max(1, size // _MIXTURES))]
        mean = statistics.fmean(min(size, _packed_size(each)) for each in pieces)
        return min([*pieces, *mixed], key=lambda each: abs(min(size, _packed_size(each)) - mean))


def constants() -> list[float]:
    """Returns those that move a payload's ratio, for the model's fingerprint. The ratio follows the host's zlib."""
    sizes = [_TEXT_BYTES, _MAX_FILE_BYTES, _PACKET_BYTES, _PACKETS_EXAMINED]
    return [*sizes, _LIKE_ZEROS, _LIKE_RANDOM, _LZO_PER_DEFLATE, _RATIO_OF_ZEROS]


@cache
def built_in_payload(name: str) -> Payload:
    if name == "text":
        words = random.Random(0).choices(_WORDS, [1 / (rank + 4) for rank in range(len(_WORDS))], k=_TEXT_BYTES // 3)
        return _examined(" ".join(words).encode()[:_TEXT_BYTES])
    return Payload("zero", _RATIO_OF_ZEROS) if name == "zero" else Payload("random", 1.0)


def file_payload(path: Path) -> Payload:
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_FILE_BYTES)
    except OSError as error:
        raise InputError(f"{path}: cannot read this payload: {error.strerror}.") from None
    return _examined(content * max(1, _TEXT_BYTES // len(content)))


def _packets(content: bytes, size: int) -> list[bytes]:
    """Returns some from all over it."""
    stride = max(size, len(content) // _PACKETS_EXAMINED)
    return [content[start : start + size] for start in range(0, len(content), stride)]


def _examined(content: bytes) -> Payload:
    packets = _packets(content, _PACKET_BYTES)
    ratio = sum(min(len(packet), _packed_size(packet)) for packet in packets) / sum(map(len, packets))
    return Payload("random" if ratio > _LIKE_RANDOM else "zero" if ratio < _LIKE_ZEROS else "text", ratio, content)


def _packed_size(packet: bytes) -> float:
    # Deflate with fixed codes stands in for LZO and LZ4.
    packer = zlib.compressobj(1, wbits=-15, strategy=zlib.Z_FIXED)
    return len(packer.compress(packet) + packer.flush()) * _LZO_PER_DEFLATE
