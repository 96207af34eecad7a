"""What a new profile may state of its hardware, and what it has to assume."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from weaklink.cpu.cores import Core, find_core
from weaklink.cpu.curve import PACKET_BYTES
from weaklink.cpu.identify import Clue, biggest_core, likeliest
from weaklink.cpu.model import Cpu, switched_aes
from weaklink.scenario.case import Case
from weaklink.tools.box_facts import BoxFacts
from weaklink.tools.probe import Probed
from weaklink.tools.speed_runs import Speeds

_USUAL = {"cores": 1, "port": "1000mbit"}
_FASTEST_SOFTWARE_AES = 200e6  # bytes per second, on hardware that anyone would call weak
_FASTEST_SOFTWARE_TUNNEL = 200  # Mbit/s, likewise
_MOST_HARDWARE_CYCLES = 9  # a byte; no weak core comes near that in software
_LEAST_HARDWARE_GAIN = 2
_OPTIONS = {"core": "--core", "cores": "--cores", "mhz": "--mhz", "port": "--port", "instructions": "--aes or --no-aes"}


@dataclass(frozen=True)
class Stated:
    """On the command line."""

    core: Core | None = None
    cores: int | None = None
    mhz: float | None = None
    port: str | None = None
    aes_instructions: bool | None = None


@dataclass
class Measured:
    speeds: Speeds
    facts: BoxFacts
    probed: Probed
    tunnels: Mapping[Case, float]
    notes: list[str] = field(default_factory=list)

    @property
    def core(self) -> Core | None:
        label = self.speeds.core
        return find_core(label) or (None if label.startswith("cortex") else biggest_core(self.facts.kinds))


def hardware_of(stated: Stated, measured: Measured, parent: Cpu | None, *, is_same_cpu: bool) -> dict[str, Any]:
    """The profile's `hardware`. What is assumed is listed there, and said in the notes."""
    facts, probed, speeds = measured.facts, measured.probed, measured.speeds
    core = stated.core or (None if parent else measured.core)
    big = next(
        (count for kind, count in facts.kinds.items() if measured.core and find_core(kind) == measured.core), None
    )
    if big and facts.cores and big < facts.cores and not stated.cores:
        measured.notes.append(f"Of its {facts.cores} cores, the {big} big ones are counted.")
    instructions = facts.instructions if speeds.instructions is None else speeds.instructions
    known: dict[str, Any] = {
        "core": core and core.name,
        "cores": stated.cores or big or probed.cores or facts.cores,
        "mhz": stated.mhz or probed.mhz or facts.mhz,
        "port": stated.port or (probed.port_mbit_s and f"{probed.port_mbit_s:.0f}mbit"),
        "instructions": None if instructions is None else sorted(instructions),
        "aes_instructions": stated.aes_instructions,
    }
    hardware = {name: value for name, value in known.items() if value is not None}
    assumed = [
        name
        for name in _OPTIONS
        if name not in hardware and (name != "instructions" or stated.aes_instructions is None)
    ]
    if parent:
        assumed = [name for name in assumed if name == "port" or not is_same_cpu]
        values: dict[str, Any] = {
            "core": parent.core and parent.core.name,
            "cores": parent.cores,
            "mhz": parent.mhz,
            "port": parent.port,
        }
        has_aes = "aes" in (core or parent).instructions
    else:
        if stated.aes_instructions is not None:
            has_aes = stated.aes_instructions
        else:
            has_aes = (
                _seems_to_have_aes(measured, core, hardware.get("mhz"))
                if instructions is None
                else "aes" in instructions
            )
        guess, mhz = likeliest(_clues(speeds), measured.tunnels, has_aes, core, hardware.get("mhz"))
        values = {"core": guess.name, "mhz": mhz, **_USUAL}
        usual = switched_aes(frozenset(guess.instructions), has_aes) - ({"sha"} if not has_aes else set())
        hardware = values | {"instructions": sorted(usual)} | hardware
    if assumed := [name for name in assumed if name == "instructions" or values[name]]:
        words = [
            f"{'' if has_aes else 'no '}AES instructions"
            if name == "instructions"
            else f"{name} {values[name]}".removesuffix(".0")
            for name in assumed
        ]
        measured.notes.append(
            f"Assumed: {', '.join(words)}. To correct that, give {', '.join(map(_OPTIONS.__getitem__, assumed))}."
        )
    # A parent stands in for the core and the clock, whatever they really are.
    return hardware | (
        {"assumed": listed} if (listed := [name for name in assumed if not parent or name != "core"]) else {}
    )


def _clues(speeds: Speeds) -> list[Clue]:
    return [
        Clue(algorithm.name, size, rates[size], algorithm.without_aes_instructions)
        for algorithm, rates in speeds.bytes_s.items()
        if not speeds.through_engine(algorithm)
        for size in [min(rates, key=lambda size: abs(math.log(size / PACKET_BYTES)))]
    ]


def _seems_to_have_aes(measured: Measured, core: Core | None, mhz: float | None) -> bool:
    speeds = measured.speeds
    aes = {each: max(rates.values()) for each, rates in speeds.bytes_s.items() if each.name.startswith("AES")}
    plain = {each.name: rate for each, rate in aes.items() if each.without_aes_instructions}
    through_evp = {
        each.name: rate
        for each, rate in aes.items()
        if not (each.without_aes_instructions or speeds.through_engine(each))
    }
    if not through_evp:
        if aes:
            measured.notes.append(
                "This paste cannot tell whether the box has AES instructions, as none of its runs could use them. "
                "Add the output of `openssl speed -elapsed -evp aes-256-gcm`."
            )
        is_fast = max(measured.tunnels.values(), default=0) > _FASTEST_SOFTWARE_TUNNEL
        return speeds.hid_aes or ("aes" in core.instructions if core else is_fast)
    fastest_software = min(_FASTEST_SOFTWARE_AES, (mhz or math.inf) * 1e6 / _MOST_HARDWARE_CYCLES)
    return any(
        rate > min(fastest_software, _LEAST_HARDWARE_GAIN * plain.get(name, math.inf))
        for name, rate in through_evp.items()
    )
