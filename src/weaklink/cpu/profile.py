"""The profile file: hardware facts and published figures. It never describes the host."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from weaklink.cpu import typed_figures
from weaklink.cpu.cores import parse_core
from weaklink.errors import quoted, suggestion
from weaklink.scenario import values
from weaklink.scenario.algorithms import PRIMITIVES, SIGNATURES, parse_algorithm, parse_pair
from weaklink.scenario.case import HOST, SAME, SETTINGS, Case
from weaklink.scenario.marks import unambiguous
from weaklink.scenario.validation import ONE_OR_MANY, Strict, distinct_keys, one_or_many, parsed_by

Instruction = Literal["simd", "avx", "avx2", "aes", "clmul", "sha"]
Positive = Annotated[float, parsed_by(typed_figures.positive)]
MbitS = Annotated[float, parsed_by(typed_figures.mbit_s)]
Rates = Annotated[list[MbitS], Field(min_length=1), one_or_many(typed_figures.mbit_s)]
_FRAME_HEADER_BYTES = 42  # Ethernet, IP and UDP
_FIGURE_SETTINGS = ("role", "peer_cpu", "keying", "compression", "payload", "traffic", "datagram_bytes", "direction")


def _settings(typed: dict[str, str]) -> dict[str, Any]:
    allowed = {"peer_cpu": (HOST, SAME), "payload": ("random", "zero", "text"), "traffic": ("tcp", "udp")}
    parsed = {}
    for name, value in typed.items():
        if name not in _FIGURE_SETTINGS:
            raise ValueError(f"{quoted(name)} is not a setting of a figure. {suggestion(name, _FIGURE_SETTINGS)}")
        parse = values.one_of(*allowed[name]) if name in allowed else SETTINGS[name].parse
        parsed[name] = unambiguous(parse, str(value))
    return parsed


def _primitive(typed: str) -> str:
    return parse_algorithm(typed, PRIMITIVES)


def _signature(typed: str) -> str:
    return parse_algorithm(typed, SIGNATURES)


def _pair(typed: str) -> str:
    return parse_pair(typed)


def _speed(typed: object) -> float:
    """A dot that marks thousands shows as a speed that is 1,000 times off; openssl's own figures have decimals."""
    return unambiguous(typed_figures.kb_s, str(typed)) if "," in str(typed) else typed_figures.kb_s(str(typed))


Figure = TypeVar("Figure")
ByPrimitive = Annotated[dict[Annotated[str, AfterValidator(_primitive)], Figure], distinct_keys(_primitive)]
BySignature = Annotated[dict[Annotated[str, AfterValidator(_signature)], Figure], distinct_keys(_signature)]
ByPair = Annotated[dict[Annotated[str, AfterValidator(_pair)], Figure], distinct_keys(_pair)]
_BLOCK_BYTES = values.whole_number(1, 2**30, values.BYTE_UNITS)
BySize = Annotated[
    dict[Annotated[int, parsed_by(_BLOCK_BYTES)], Annotated[float, BeforeValidator(_speed)]],
    distinct_keys(_BLOCK_BYTES),
]
_NAME_ALONE = BeforeValidator(lambda value: {"cpu": value} if isinstance(value, str) else value)
Numbers = Annotated[list[Positive], Field(min_length=1), one_or_many(typed_figures.positive)]
KERNEL_VPNS = ("openvpn-dco", "wireguard")


class Hardware(Strict):
    """Whatever is left out comes from `like`. The instructions may come from the core."""

    core: Annotated[str, AfterValidator(parse_core)] | None = None
    cores: Annotated[int, Field(ge=1, le=256)] | None = None
    mhz: Annotated[float, parsed_by(typed_figures.mhz)] | None = None
    port: Annotated[str, parsed_by(values.link_rate, lambda rate, _: str(rate))] | None = None
    instructions: list[Instruction] | None = None
    aes_instructions: bool | None = None  # adds or removes `aes` and `clmul`
    assumed: list[Literal["core", "cores", "mhz", "port", "instructions"]] = []  # not known of the box


class Like(Strict):
    cpu: str
    speed: Annotated[Positive, Field(ge=0.001, le=1000)] | None = None
    why: str = ""
    same_cpu: bool = False  # then its hardware facts are this box's too, and only the clock scales its costs


class Source(Strict):
    credit: str
    url: str = ""


class Series(Strict):
    source: str
    note: str = ""
    borrowed: str = ""  # why these figures are not a firm measurement of this very CPU


class TunnelSeries(Series):
    use: Literal["fit", "check", "context"] = "fit"
    settings: Annotated[dict[str, Any], AfterValidator(_settings)] = {}
    unusable: str = ""  # why it cannot judge a prediction
    counts_frames: bool = False  # the rate includes each datagram's 42 bytes of headers
    mbit_s: ByPair[MbitS]

    def cases(self, cpu: str) -> Iterator[tuple[Case, float]]:
        """Each figure as a case, with its payload rate."""
        for pair, rate in self.mbit_s.items():
            case = _case(cpu, pair, self.settings)
            size = case.datagram_bytes
            yield case, rate * size / (size + _FRAME_HEADER_BYTES) if size and self.counts_frames else rate


class GainSeries(Series):
    """Rates without and with fast-io. They check the lab, and never enter the fit."""

    settings: Annotated[dict[str, Any], AfterValidator(_settings)] = {}
    mbit_s: ByPair[tuple[MbitS, MbitS]]

    def cases(self, cpu: str) -> Iterator[tuple[Case, Case, float]]:
        """Without, with, and the ratio between them."""
        for pair, (without, with_it) in self.mbit_s.items():
            case = _case(cpu, pair, self.settings)
            yield case, replace(case, fast_io=True), with_it / without


def _case(cpu: str, pair: str, settings: Mapping[str, Any]) -> Case:
    cipher, _, digest = pair.partition("/")
    return Case(cpu, cipher=cipher, auth=digest or None, **settings).normalised()


class SpeedSeries(Series):
    engine: bool = False  # they went through a crypto engine, so they say nothing of the core
    aes_instructions: bool | None = None  # whether the AES figures used them; default: as the hardware
    kb_s: ByPrimitive[BySize] = {}
    cycles_per_byte: ByPrimitive[Numbers] = {}  # a list is added up: cipher and authenticator
    signs_and_verifies_s: BySignature[tuple[Positive, Positive]] = {}


class WgBench(Series):
    """Both ends of a WireGuard tunnel on the one box, over all its cores."""

    mbit_s: Rates


class KernelSeries(Series):
    """A kernel VPN over a real network card, with the CPU as the limit."""

    vpn: Annotated[str, AfterValidator(values.one_of(*KERNEL_VPNS))]
    datagram_bytes: int | None = None  # of UDP; by default the load is TCP
    mbit_s: Rates
    in_user_space_mbit_s: MbitS | None = None  # the same system's rate without offload


class ProfileFile(Strict):
    title: str = ""  # the name that people know
    names: list[str] = []  # others that it answers to, in the catalogue
    description: str = ""
    found_in: str = ""  # boxes that have this CPU
    like: Annotated[Like, _NAME_ALONE] | None = None
    hardware: Hardware = Hardware()
    sources: dict[str, Source] = {}
    tunnels: list[TunnelSeries] = []
    fast_io_gains: list[GainSeries] = []
    speeds: list[SpeedSeries] = []
    wg_bench: Annotated[list[WgBench], ONE_OR_MANY] = []
    kernel_tunnels: list[KernelSeries] = []

    def series(self) -> dict[str, Sequence[Series]]:
        return {key: getattr(self, key) for key in ("tunnels", "fast_io_gains", "speeds", "wg_bench", "kernel_tunnels")}

    def substance(self) -> object:
        """Returns all that moves a tunnel's figure. Names, credits and figures that are only shown do not."""
        labels = {"source", "note", "borrowed", "unusable", "signs_and_verifies_s"}
        fitted = [*(each for each in self.tunnels if each.use == "fit"), *self.speeds, *self.wg_bench]
        figures = [(bool(each.borrowed), each.model_dump(exclude=labels)) for each in fitted]
        return self.hardware, self.like and (self.like.cpu, self.like.speed, self.like.same_cpu), figures

    @model_validator(mode="after")
    def _complete(self) -> "ProfileFile":
        missing = [name for name in ("cores", "mhz", "port") if getattr(self.hardware, name) is None]
        missing += ["core"] * (self.hardware.core is None and self.hardware.instructions is None)
        if missing and not self.like:
            raise ValueError(f"hardware needs {', '.join(missing)}. Add that, or borrow it with `like: pi4`.")
        return self
