"""What a CPU costs by its kind of core and its clock alone."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml

from weaklink.cpu.curve import Line, line
from weaklink.cpu.reference import CRYPTO_CALL, TUNNEL, accelerated, family, reference_costs
from weaklink.errors import quoted, suggestion
from weaklink.scenario.cpu_names import bare

_IN_SOFTWARE = ("AES-128-CBC", "AES-128-GCM", "CHACHA20-POLY1305", "SHA1", "SHA256", "SHA512")
_IN_HARDWARE = ("AES-128-CBC", "AES-128-GCM", "SHA1", "SHA256")
_SCALED_BY = "SHA256"  # in software; whatever the table lacks keeps the reference's proportion to it
_USUAL_MBIT_S_PER_GHZ = 100  # a Cortex-A53's


@dataclass(frozen=True)
class Handling:
    """OpenVPN's and the kernel's own work, in cycles of a core that handles packets as a Cortex-A53 does."""

    packet_cycles: float
    call_cycles: float  # for each call into the crypto library


# The only constants that are fitted to OpenVPN figures. `weaklink validate --blind` works them out anew.
HANDLING = Handling(63_900, 6_000)


@dataclass(frozen=True)
class Core:
    name: str
    title: str
    mbit_s_per_ghz: float
    instructions: Sequence[str]
    software: Sequence[float]
    hardware: Sequence[float] = ()
    names: Sequence[str] = ()

    def costs(
        self, mhz: float, instructions: Collection[str], mbit_s_per_ghz: float, handling: Handling
    ) -> dict[str, Line]:
        reference, nanoseconds = reference_costs(instructions), 1000 / mhz
        software = dict(zip(_IN_SOFTWARE, self.software, strict=True))
        hardware = dict(zip(_IN_HARDWARE, self.hardware, strict=False))
        usual = software[_SCALED_BY] / reference_costs(())[_SCALED_BY][1]
        per_byte = {
            name: cycles / reference[name][1]
            for name in _IN_SOFTWARE
            if (cycles := (hardware if accelerated(name, instructions) else software).get(name))
        }
        by_kin = {family(name): factor for name, factor in reversed(per_byte.items())}
        by_kin_in_gcm = {"AES": per_byte.get("AES-128-GCM", usual)}
        costs = {
            name: curve * line(usual, kin.get(family(name), usual)) * nanoseconds
            for name, curve in reference.items()
            for kin in [by_kin_in_gcm if name.endswith("GCM") else by_kin]
        }
        for name, cycles in ((TUNNEL, handling.packet_cycles), (CRYPTO_CALL, handling.call_cycles)):
            costs[name] = (
                reference[name] / reference[name][0] * cycles * _USUAL_MBIT_S_PER_GHZ / mbit_s_per_ghz * nanoseconds
            )
        return costs


@cache
def cores() -> dict[str, Core]:
    text = Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8")
    table = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    return {name: Core(name, **facts) for name, facts in table.items()}


def find_core(typed: str) -> Core | None:
    spellings = {
        bare(spelling).removeprefix("cortex"): core
        for core in cores().values()
        for spelling in (core.name, core.title, *core.names)
    }
    return spellings.get(bare(typed).removeprefix("armcortex").removeprefix("cortex"))


def parse_core(typed: str) -> str:
    if core := find_core(typed):
        return core.name
    raise ValueError(f"{quoted(typed)} is not a known kind of core. {suggestion(typed, cores())}")
