"""Finds a box in the catalogue by its names, or else the CPU there that its figures are most like."""

import math
import re
import statistics
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from weaklink.cpu.cores import Core, find_core
from weaklink.cpu.curve import cost_at
from weaklink.cpu.load import load_cpu, whole_catalogue
from weaklink.cpu.model import Cpu
from weaklink.cpu.payload import built_in_payload
from weaklink.cpu.reference import accelerated
from weaklink.scenario.case import Case
from weaklink.scenario.cpu_names import catalogue_name

_LONGEST_NAME = 5  # words
_MIDDLING = {True: "atom-c3558", False: "mt7623"}  # of the catalogue, with AES instructions and without


@dataclass(frozen=True)
class Clue:
    """One speed, at a packet's size or near it."""

    name: str
    size: int
    bytes_s: float
    without_aes_instructions: bool


def entry_named_in(models: Iterable[str]) -> Cpu | None:
    """By the longest run of words, with a digit in it, that the catalogue answers to."""
    texts = [re.findall(r"[\w+-]+", re.sub(r"\((r|tm)\)|\bmodel\b", "", model))[:20] for model in list(models)[:20]]
    for length in range(_LONGEST_NAME, 0, -1):
        for words in texts:
            for name in (" ".join(words[start : start + length]) for start in range(len(words) - length + 1)):
                # An Orange Pi 4 is no pi4.
                if re.search(r"\d|zero", name) and not name.startswith("pi") and (known := catalogue_name(name)):
                    return load_cpu(known)
    return None


def biggest_core(kinds: Collection[str]) -> Core | None:
    """None if an Arm core among them is unknown, since that one may be the big one."""
    known = {kind: find_core(kind) for kind in kinds}
    if any(kind.startswith(("cortex", "0x")) and not core for kind, core in known.items()):
        return None
    return max(filter(None, known.values()), key=lambda core: core.mbit_s_per_ghz, default=None)


def likeliest(
    clues: Collection[Clue], tunnels: Mapping[Case, float], has_aes: bool, core: Core | None, mhz: float | None
) -> tuple[Core, float]:
    """The kind of core and the clock, as far as they are not given."""
    in_software = [
        each for each in clues if each.without_aes_instructions or not accelerated(each.name, ["aes", "sha"] * has_aes)
    ]
    # Hardware AES takes so many cycles on each core, so it tells a core from a clock or a clock from a core. Not both.
    clues = in_software or (clues if core or mhz else [])

    def clocks(cpu: Cpu) -> list[float]:
        """At which this CPU would give each figure."""
        if not clues:
            return [
                cpu.mhz * rate / 8e-6 * cpu.seconds_per_byte(case, built_in_payload("random"), "send")
                for case, rate in tunnels.items()
            ] or [cpu.mhz]
        plain = cpu.with_aes_instructions(False).costs if any(each.without_aes_instructions for each in clues) else {}
        return [
            cpu.mhz * each.bytes_s * cost_at(costs[each.name], each.size) / each.size / 1e9
            for each in clues
            for costs in [plain if each.without_aes_instructions else cpu.costs]
        ]

    def distance(cpu: Cpu) -> float:
        return statistics.fmean(abs(math.log(clock / (mhz or cpu.mhz))) for clock in clocks(cpu))

    if core:
        alike = [cpu.with_aes_instructions(has_aes) for cpu in whole_catalogue() if cpu.core == core]
    elif clues or tunnels:
        alike = [cpu for cpu in whole_catalogue() if ("aes" in cpu.instructions) == has_aes]
    else:
        alike = [load_cpu(_MIDDLING[has_aes])]
    nearest = min(alike or [load_cpu(_MIDDLING[has_aes])], key=distance)
    assert nearest.core
    return core or nearest.core, mhz or float(f"{statistics.median(clocks(nearest)):.2g}")
