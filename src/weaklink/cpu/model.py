"""A CPU, ready to be asked what a case costs on it and how far that can be trusted."""

import math
import statistics
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from weaklink.cpu.cores import HANDLING, Core, Handling
from weaklink.cpu.curve import Line, cost_at
from weaklink.cpu.fit import Misfit, applicable_speeds, fit_costs, misfits
from weaklink.cpu.payload import Payload, built_in_payload
from weaklink.cpu.profile import Like, ProfileFile
from weaklink.cpu.reference import CRYPTO_CALL, REFERENCE_MHZ_OF_SMALL_CORE, TUNNEL, accelerated, reference_costs
from weaklink.cpu.work import primitives, work_per_byte
from weaklink.scenario.case import MEASURED, MODELLED_COMPRESSION, Case, having
from weaklink.scenario.values import LinkRate

EVIDENCE_LEVELS = ("fitted", "derived", "estimated", "guessed")
_UNMET = "does not meet the profile's own figure; see `weaklink profile show`"
_LEFT_OPEN_BY_A_FIGURE = ("link_rate", "direction")


@dataclass(frozen=True)
class Evidence:
    level: str
    note: str = ""


@dataclass(frozen=True)
class Cpu:
    name: str
    file: ProfileFile
    text: str
    path: Path
    parent: "Cpu | None"
    core: Core | None
    cores: int
    mhz: float
    port: LinkRate
    instructions: frozenset[str]
    handling: Handling = HANDLING

    @property
    def title(self) -> str:
        return self.file.title or self.name

    @property
    def description(self) -> str:
        return (
            f"{self.file.description} ({self.file.found_in})".strip() if self.file.found_in else self.file.description
        )

    @property
    def assumed(self) -> list[str]:
        """The hardware facts that are not known of this box: those it lists, and those lent by another CPU."""
        own = self.file.hardware
        if not self.parent or (self.file.like and self.file.like.same_cpu):
            return list(own.assumed)
        lent = [name for name in ("core", "cores", "mhz", "port") if getattr(own, name) is None]
        lent += ["instructions"] * (own.instructions is None and own.aes_instructions is None and not own.core)
        return list(dict.fromkeys([*own.assumed, *lent]))

    @property
    def wg_bench_mbit_s(self) -> float | None:
        """Its own result; failing that, what its parent's or its core's amounts to."""
        if own := [rate for series in self.file.wg_bench for rate in series.mbit_s]:
            return statistics.median(own)
        if self.parent and not self.file.hardware.core:
            lent = self.parent.wg_bench_mbit_s
            return lent and lent * self.cores / self.parent.cores / self._slower_than_parent
        return self.core.mbit_s_per_ghz * self.cores * self.mhz / 1000 if self.core else None

    @property
    def _slower_than_parent(self) -> float:
        assert self.parent and self.file.like
        return 1 / self.file.like.speed if self.file.like.speed else self.parent.mhz / self.mhz

    @cached_property
    def costs(self) -> Mapping[str, Line]:
        """Nanoseconds, over message size."""
        if self.parent and self.file.like and not self.file.hardware.core:
            borrowed, rescale = self._borrowed_costs(self.parent), not (self.file.like.speed or self.file.like.same_cpu)
        else:
            borrowed, rescale = self._usual_costs(self.instructions), not self.core
        return fit_costs(self.file, self.mhz, self.instructions, borrowed, rescale=rescale)

    def _usual_costs(self, instructions: Collection[str]) -> Mapping[str, Line]:
        """Before any of its tunnels or speeds is known."""
        if not self.core:
            slower = REFERENCE_MHZ_OF_SMALL_CORE / self.mhz
            return {name: curve * slower for name, curve in reference_costs(instructions).items()}
        # One box's wg-bench result also holds its memory and its kernel, so it counts as much as its core's, no more.
        own_mbit_s_per_ghz = 1000 * (self.wg_bench_mbit_s or 0) / self.cores / self.mhz
        return self.core.costs(
            self.mhz, instructions, math.sqrt(self.core.mbit_s_per_ghz * own_mbit_s_per_ghz), self.handling
        )

    def _borrowed_costs(self, parent: "Cpu") -> Mapping[str, Line]:
        borrowed = dict(parent.costs)
        if self.instructions != parent.instructions:
            # Where the instruction sets differ, the parent's overall speed is all that carries over.
            ours, theirs = (parent._usual_costs(each.instructions) for each in (self, parent))
            scale = cost_at(parent.costs["MD5"]) / cost_at(theirs["MD5"])
            scaled = {name: curve * scale for name, curve in ours.items()}
            borrowed |= {name: curve for name, curve in scaled.items() if (ours[name] != theirs[name]).any()}
            borrowed |= self._parents_figures_for_this_mode(parent, scaled)
        borrowed = {name: curve * self._slower_than_parent for name, curve in borrowed.items()}
        if self.file.wg_bench and (expected := replace(self, file=ProfileFile(like=self.file.like)).wg_bench_mbit_s):
            slower = math.sqrt(expected / (self.wg_bench_mbit_s or expected))
            borrowed |= {name: borrowed[name] * slower for name in (TUNNEL, CRYPTO_CALL)}
        return borrowed

    def _parents_figures_for_this_mode(self, parent: "Cpu", expected: Mapping[str, Line]) -> dict[str, Line]:
        """A parent may hold AES speeds taken with its instructions switched the other way."""
        has_aes = "aes" in self.instructions
        if has_aes == ("aes" in parent.instructions):
            return {}
        file = ProfileFile.model_construct(
            speeds=[each for each in parent.file.speeds if each.aes_instructions == has_aes]
        )
        costs = fit_costs(file, parent.mhz, self.instructions, expected, rescale=False)
        return {name: curve for name, curve in costs.items() if accelerated(name, ["aes"])}

    @cached_property
    def misfits(self) -> list[Misfit]:
        return misfits(self.file, self.mhz, self.instructions, self.costs)

    @cached_property
    def _plain_costs(self) -> dict[str, list[float]]:
        return {name: curve.tolist() for name, curve in self.costs.items()}

    def seconds_per_byte(self, case: Case, payload: Payload, direction: str) -> float:
        """What one core pays for a byte of payload in a stock tunnel."""
        work = work_per_byte(case, payload, direction)
        return sum(amount * self._plain_costs[name][power] for (name, power), amount in work.items()) / 1e9

    @cached_property
    def _firm_tunnels(self) -> list[tuple[Case, list[str]]]:
        return [
            (case, primitives(case, built_in_payload(case.payload)))
            for group in self.file.tunnels
            if group.use == "fit" and not group.borrowed
            for case, _ in group.cases(self.name)
        ]

    @cached_property
    def _firm_by_traffic(self) -> dict[Case, list[list[str]]]:
        found: dict[Case, list[list[str]]] = {}
        for case, names in self._firm_tunnels:
            found.setdefault(replace(case, cipher=None, auth=None), []).append(names)
        return found

    @cached_property
    def typical_figure(self) -> Case:
        """The first tunnel that it is fitted to. Its keying and direction are those that all its figures stand for."""
        fitted = (case for group in self.file.tunnels if group.use == "fit" for case, _ in group.cases(self.name))
        return next(fitted, None) or (self.parent.typical_figure if self.parent else Case(self.name))

    @cached_property
    def _borrowing(self) -> dict[str, str]:
        """For each curve with figures of its own: why they are not firm, or nothing where they are."""
        groups = [(group, name) for group, name in applicable_speeds(self.file, self.instructions)]
        reasons = {name: group.borrowed for group, name in sorted(groups, key=lambda pair: not pair[0].borrowed)}
        for series in self.file.tunnels:
            reasons |= {TUNNEL: series.borrowed} if series.use == "fit" and series.mbit_s else {}
        reasons |= {name: "" for _, names in self._firm_tunnels for name in (TUNNEL, *names)}
        return reasons | {name: _UNMET for misfit in self.misfits for name in misfit.about}

    @cached_property
    def is_guess(self) -> bool:
        """Whether nothing in it tells the cost of a packet. Hardware AES does not."""
        file = self.file
        in_software = any(
            not (group.engine or (accelerated(name, self.instructions) and group.aes_instructions is not False))
            for group in file.speeds
            for name in (*group.kb_s, *group.cycles_per_byte)
        )
        return {"core", "mhz"} <= set(file.hardware.assumed) and not (
            in_software or self.has_figures(TUNNEL) or file.wg_bench
        )

    def has_figures(self, name: str) -> bool:
        return name in self._borrowing

    def with_aes_instructions(self, present: bool) -> "Cpu":
        if present == ("aes" in self.instructions):
            return self
        instructions = switched_aes(self.instructions, present)
        return replace(self, file=ProfileFile(like=Like(cpu=self.name)), parent=self, instructions=instructions)

    def origin(self, name: str) -> str:
        """Why a curve is an estimate; empty where it is not."""
        if name in self._borrowing:
            return self._borrowing[name]
        if self.core and self.file.hardware.core:
            return f"taken from its {'assumed ' * ('core' in self.file.hardware.assumed)}kind of core"
        return f"borrowed from {self.parent.name}" if self.parent else "scaled from another CPU"

    def evidence(self, case: Case, payload: Payload) -> Evidence:
        if self.is_guess:
            return Evidence(
                "guessed", "the profile does not know its core or its clock; state them, or add a tunnel figure"
            )
        needed = primitives(case, payload)
        doubts: dict[str, list[str]] = {}
        for name in (TUNNEL, *needed):
            if reason := self.origin(name):
                doubts.setdefault(reason, []).append(name.split("/")[0])
        if doubts:
            notes = (f"{' and '.join(names)} cost {reason}" for reason, names in doubts.items())
            return Evidence("estimated", "; ".join(notes))
        alike = [names for other, lists in self._firm_by_traffic.items() if _covers(other, case) for names in lists]
        fitted = all(any(name in names for names in alike) for name in needed) if needed else [] in alike
        return Evidence("fitted" if fitted else "derived")


def switched_aes(instructions: frozenset[str], present: bool) -> frozenset[str]:
    return instructions | {"aes", "clmul"} if present else instructions - {"aes", "clmul"}


def _covers(figure: Case, case: Case) -> bool:
    """Whether a figure was taken under like traffic and tuning. Between two such CPUs, it covers either direction."""
    names = (
        "traffic",
        "role",
        "datagram_bytes",
        *(name for name in having(MEASURED) if name not in _LEFT_OPEN_BY_A_FIGURE),
    )
    both_ways = figure.peer_profile == figure.cpu and case.direction != "both"
    return (
        all(getattr(figure, name) == getattr(case, name) for name in names)
        and (both_ways or figure.direction == case.direction)
        and case.compression not in MODELLED_COMPRESSION
    )
