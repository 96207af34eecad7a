"""The profile file: hardware facts and published figures. It never describes the host."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from weaklink.errors import quoted, suggestion
from weaklink.scenario import algorithms, values
from weaklink.scenario.case import HOST, SAME, Case
from weaklink.scenario.settings import AXES
from weaklink.scenario.validation import Strict

Instruction = Literal["simd", "avx", "avx2", "aes", "clmul", "sha"]
Positive = Annotated[float, Field(gt=0, lt=1e12)]
_FIGURE_SETTINGS = ("role", "peer_cpu", "keying", "compression", "payload", "traffic", "datagram_bytes", "direction")


def _primitive(typed: str) -> str:
    name = algorithms.find_cipher(typed) or algorithms.find_digest(typed)
    if name is None or name == algorithms.NONE:
        known = [*algorithms.CIPHERS, *algorithms.DIGEST_BYTES]
        raise ValueError(f"{quoted(typed)} is not a cipher or digest. {suggestion(typed, known)}")
    return name


def _pair(typed: str) -> str:
    cipher, slash, digest = typed.partition("/")
    cipher = algorithms.parse_cipher(cipher)
    if algorithms.is_aead(cipher):
        return cipher
    if not slash:
        raise ValueError(f"{cipher} needs its digest. Write {cipher}/SHA256, or {cipher}/none.")
    return f"{cipher}/{algorithms.parse_digest(digest)}"


def _settings(typed: dict[str, str]) -> dict[str, Any]:
    allowed = {"peer_cpu": (HOST, SAME), "payload": ("random", "zero", "text"), "traffic": ("tcp", "udp")}
    parsed = {}
    for name, value in typed.items():
        if name not in _FIGURE_SETTINGS:
            raise ValueError(f"{quoted(name)} is not a setting of a figure. {suggestion(name, _FIGURE_SETTINGS)}")
        parse = values.one_of(*allowed[name]) if name in allowed else AXES[name].parse
        parsed[name] = parse(str(value))
    return parsed


def _signature(typed: str) -> str:
    if name := algorithms.find_signature(typed):
        return name
    raise ValueError(f"{quoted(typed)} is not a signature algorithm. {suggestion(typed, algorithms.SIGNATURES)}")


Primitive = Annotated[str, AfterValidator(_primitive)]
Parts = Annotated[list[Positive], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]


class Hardware(Strict):
    """Whatever is left out comes from `like`."""

    cores: Annotated[int, Field(ge=1, le=256)] | None = None
    mhz: Positive | None = None
    port: Annotated[str, AfterValidator(values.link_rate)] | None = None
    instructions: list[Instruction] | None = None
    aes_instructions: bool | None = None  # adds or removes `aes` and `clmul`


class Like(Strict):
    cpu: str
    speed: Annotated[float, Field(ge=0.001, le=1000)] | None = None
    why: str = ""


class Source(Strict):
    credit: str
    url: str = ""


class Figures(Strict):
    source: str
    note: str = ""
    borrowed: str = ""  # why these figures are not a firm measurement of this very CPU


class TunnelFigures(Figures):
    use: Literal["fit", "check", "context"] = "fit"
    settings: Annotated[dict[str, Any], AfterValidator(_settings)] = {}
    counts_frames: bool = False  # the rate includes each datagram's 42 bytes of headers
    mbit_s: dict[Annotated[str, AfterValidator(_pair)], Annotated[float, Field(ge=0.01, le=100_000)]]

    def cases(self, cpu: str) -> Iterator[tuple[Case, float]]:
        """Each figure as a case, with its payload rate."""
        for pair, rate in self.mbit_s.items():
            cipher, _, digest = pair.partition("/")
            case = Case(cpu, cipher=cipher, auth=digest or None, **self.settings).normalised()
            size = case.datagram_bytes
            yield case, rate * size / (size + 42) if size and self.counts_frames else rate


class Speeds(Figures):
    aes_instructions: bool | None = None  # whether the AES figures used them; default: as the hardware
    kb_s: dict[Primitive, dict[Annotated[int, Field(ge=1, le=2**30)], Positive]] = {}
    cycles_per_byte: dict[Primitive, Parts] = {}  # a list is added up: cipher and authenticator
    signs_and_verifies_s: dict[Annotated[str, AfterValidator(_signature)], tuple[Positive, Positive]] = {}


class ProfileFile(Strict):
    description: str = ""
    like: Annotated[Like, BeforeValidator(lambda value: {"cpu": value} if isinstance(value, str) else value)] | None = (
        None
    )
    hardware: Hardware = Hardware()
    sources: dict[str, Source] = {}
    tunnels: list[TunnelFigures] = []
    speeds: list[Speeds] = []

    @model_validator(mode="after")
    def _complete(self) -> "ProfileFile":
        missing = [name for name in ("cores", "mhz", "port", "instructions") if getattr(self.hardware, name) is None]
        if missing and not self.like:
            raise ValueError(f"hardware needs {', '.join(missing)}. Add that, or borrow it with `like: pi4`.")
        return self
