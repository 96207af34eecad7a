"""Fits a profile's cost curves to its figures, in one weighted non-negative least-squares problem.

Firm tunnel figures weigh most, then the primitives' speeds. A weak pull towards borrowed costs settles
whatever the figures leave open. Figures marked `check` or `context` never enter.
"""

import math
import re
import statistics
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache

import numpy

from weaklink.cpu.curve import PACKET_BYTES, Line, cost_at, line
from weaklink.cpu.payload import built_in_payload
from weaklink.cpu.profile import ProfileFile, SpeedSeries
from weaklink.cpu.reference import AES_ROUNDS, CRYPTO_CALL, TUNNEL, accelerated, family
from weaklink.cpu.work import Term, primitives, work_per_byte

# How far off each kind of figure is taken to be. These are judgements, and only their order matters much.
_TUNNEL_SPREAD, _SPEED_SPREAD, _BORROWED_SPREAD = 0.005, 0.05, 0.5
_CALL_SPREAD = 20  # it differs far more between systems than a cipher does, and a tunnel with no cipher shows it
_LARGE_BUFFER = 16384  # cycles per byte are quoted for long messages
_LEAST_MULTIPLE = 1e-3  # of an expected cost; nothing may come out free
_MET_WITHIN = 1.25  # as a factor
_LEAST_JUDGED_BLOCK = 1000  # below it, a cost is seldom a straight line


@dataclass(frozen=True)
class _Equation:
    work: Mapping[Term, float]
    nanoseconds: float
    spread: float
    about: tuple[str, ...]  # the costs that it is evidence for
    what: str
    block_bytes: int | None = None  # of a speed

    def fitted_nanoseconds(self, costs: Mapping[str, Line]) -> float:
        return float(sum(amount * costs[name][power] for (name, power), amount in self.work.items()))


@dataclass(frozen=True)
class Misfit:
    about: tuple[str, ...]
    finding: str
    likely_cause: str

    @property
    def message(self) -> str:
        return f"{self.finding} {self.likely_cause}"


def constants() -> list[float]:
    """Returns those that move a fit, for the model's fingerprint."""
    spreads = [_TUNNEL_SPREAD, _SPEED_SPREAD, _BORROWED_SPREAD, _CALL_SPREAD]
    return [*spreads, _LARGE_BUFFER, _LEAST_MULTIPLE, _LEAST_JUDGED_BLOCK, _MET_WITHIN, PACKET_BYTES]


def applicable_speeds(file: ProfileFile, instructions: Collection[str]) -> Iterator[tuple[SpeedSeries, str]]:
    """Each speed figure's group and primitive, less AES figures taken in the other mode."""
    for group in file.speeds:
        for name in dict.fromkeys((*filter(group.kb_s.get, group.kb_s), *group.cycles_per_byte)):
            if family(name) != "AES" or group.aes_instructions in (None, "aes" in instructions):
                yield group, name


def fit_costs(
    file: ProfileFile, mhz: float, instructions: Collection[str], borrowed: Mapping[str, Line], *, rescale: bool
) -> dict[str, Line]:
    """With `rescale`, borrowed costs follow how much slower this CPU is at the things it has figures for."""
    figures = list(_figures(file, mhz, instructions))
    known = {name for figure in figures for name, _ in figure.work}
    offloaded = {name for group, name in applicable_speeds(file, instructions) if group.engine}
    comparable = [name for name in known - {TUNNEL, CRYPTO_CALL} - offloaded if "/" not in name]
    costs, own = dict(borrowed), _lines_through_speeds(figures)
    for _ in range(2 if figures else 0):
        costs |= _solve(figures, costs | own)
        # A call's cost may be an engine's or a slow library's, so kin follow long messages.
        slower = {
            name: cost_at(costs[name], _LARGE_BUFFER) / cost_at(borrowed[name], _LARGE_BUFFER) for name in comparable
        }
        software = [ratio for name, ratio in slower.items() if not accelerated(name, instructions)]
        overall = statistics.median(software) if software and rescale else 1
        by_family, by_mode = (_medians(slower, key) for key in (family, _at_any_key_size))
        costs = {
            name: curve * by_mode.get(_at_any_key_size(name), by_family.get(family(name), overall))
            for name, curve in borrowed.items()
        }
        if TUNNEL in known:  # calls into the library slow down with the tunnel's own code, not with the ciphers
            ratio = cost_at(_solve(figures, costs | own)[TUNNEL]) / cost_at(borrowed[TUNNEL])
            costs |= {name: borrowed[name] * ratio for name in (TUNNEL, CRYPTO_CALL)}
    return _with_aes_in_proportion(costs | _solve(figures, costs | own), known)


@cache
def _at_any_key_size(name: str) -> str:
    return re.sub(r"-(128|192|256)-", "-", name)


def _medians(ratios: Mapping[str, float], key: Callable[[str], str]) -> dict[str, float]:
    return {
        kind: statistics.median(ratio for name, ratio in ratios.items() if key(name) == kind)
        for kind in set(map(key, ratios))
    }


def _lines_through_speeds(figures: list[_Equation]) -> dict[str, Line]:
    """Where small and large blocks were both timed, they settle a call's cost, whatever another CPU's is."""
    lines = {}
    for name in {figure.about[0] for figure in figures if figure.block_bytes}:
        own = [figure for figure in figures if figure.block_bytes and figure.about == (name,)]
        sizes = [figure.block_bytes or 0 for figure in own]
        if min(sizes) < _LEAST_JUDGED_BLOCK <= max(sizes):
            rows = [[each.work[name, power] / each.nanoseconds for power in (0, 1)] for each in own]
            if min(found := numpy.linalg.lstsq(numpy.array(rows), numpy.ones(len(own)), rcond=None)[0]) > 0:
                lines[name] = line(*found)
    return lines


def _with_aes_in_proportion(costs: dict[str, Line], known: Collection[str]) -> dict[str, Line]:
    """A longer key adds rounds and nothing else, so AES-256 costs from 1 to 1.4 times what AES-128 does."""
    for mode in {name.rpartition("-")[2] for name in costs if family(name) == "AES"}:
        names = {bits: f"AES-{bits}-{mode}" for bits in sorted(AES_ROUNDS, reverse=True)}
        anchor = next((bits for bits, name in names.items() if name in known), max(names))
        for bits, name in names.items():
            least, most = (
                costs[names[anchor]] * factor for factor in sorted((1, AES_ROUNDS[bits] / AES_ROUNDS[anchor]))
            )
            if name in known:  # its figures may split a call's cost from a byte's otherwise
                cost = cost_at(costs[name])
                costs[name] = costs[name] * min(max(cost, cost_at(least)), cost_at(most)) / cost
            else:
                costs[name] = numpy.minimum(numpy.maximum(costs[name], least), most)
    return costs


def _figures(file: ProfileFile, mhz: float, instructions: Collection[str]) -> Iterator[_Equation]:
    for tunnels in file.tunnels:
        for case, mbit_s in tunnels.cases("") if tunnels.use == "fit" else ():
            payload = built_in_payload(case.payload)
            yield _Equation(
                work_per_byte(case, payload, case.direction),
                8000 / mbit_s,
                _SPEED_SPREAD / 2 if tunnels.borrowed else _TUNNEL_SPREAD,
                (TUNNEL, *primitives(case, payload)),
                f"The {case.cipher_and_digest} tunnel",
            )
    for group, name in applicable_speeds(file, instructions):
        per_byte = {size: 1e6 / kb_s for size, kb_s in group.kb_s.get(name, {}).items()}
        if name in group.cycles_per_byte:
            per_byte[_LARGE_BUFFER] = sum(group.cycles_per_byte[name]) * 1000 / mhz
        for size, nanoseconds in per_byte.items():
            work = {(name, 0): 1 / size, (name, 1): 1}
            yield _Equation(work, nanoseconds, _SPEED_SPREAD, (name,), f"{name} at {size:,} bytes", size)


def _solve(figures: list[_Equation], expected: Mapping[str, Line]) -> dict[str, Line]:
    names = sorted({name for figure in figures for name, _ in figure.work})
    terms = [(name, power) for name in names for power in (0, 1) if expected[name][power] > 0]
    if not terms:
        return {}
    # The unknowns are multiples of the expected costs, which keeps the problem well conditioned.
    unit = numpy.array([expected[name][power] for name, power in terms])
    rows = [[figure.work.get(term, 0) / figure.nanoseconds / figure.spread for term in terms] for figure in figures]
    has_bare_tunnel = any(figure.about == (TUNNEL,) for figure in figures)
    pulls = [1 / (_CALL_SPREAD if name == CRYPTO_CALL and has_bare_tunnel else _BORROWED_SPREAD) for name, _ in terms]
    matrix = numpy.vstack([numpy.array(rows) * unit, numpy.diag(pulls)])
    wanted = numpy.array([1 / figure.spread for figure in figures] + pulls)
    if min(multiples := numpy.linalg.lstsq(matrix, wanted, rcond=None)[0]) < 0:
        from scipy.optimize import nnls  # seldom needed, and it takes half a second to import

        multiples = nnls(matrix, wanted, maxiter=100 * len(terms))[0]
    solved = dict(zip(terms, numpy.maximum(multiples, _LEAST_MULTIPLE) * unit, strict=True))
    return {name: line(solved.get((name, 0), 0), solved.get((name, 1), 0)) for name in names}


def misfits(file: ProfileFile, mhz: float, instructions: Collection[str], costs: Mapping[str, Line]) -> list[Misfit]:
    """The figures that the fit does not meet. Of a primitive's speeds, the one nearest a packet's size is judged."""
    figures, found = list(_figures(file, mhz, instructions)), []
    for figure in figures:
        sizes = [each.block_bytes for each in figures if each.block_bytes and each.about == figure.about]
        if figure.block_bytes and figure.block_bytes != min(sizes, key=lambda size: abs(math.log(size / PACKET_BYTES))):
            continue
        fitted = figure.fitted_nanoseconds(costs)
        if not 1 / _MET_WITHIN <= fitted / figure.nanoseconds <= _MET_WITHIN:
            scale, unit = (1e6, "kB/s") if figure.block_bytes else (8000, "Mbit/s")
            rates = f"is given as {scale / figure.nanoseconds:,.0f} {unit}, but fitted as {scale / fitted:,.0f}"
            found.append(Misfit(figure.about, f"{figure.what} {rates}.", _likely_cause(figure, figures)))
    return found


def _likely_cause(figure: _Equation, figures: Collection[_Equation]) -> str:
    others = [each for each in figures if each is not figure]
    if not figure.block_bytes:
        return "It disagrees with another figure: check its cipher, and that the CPU was the limit."
    if any(each.what == figure.what for each in others):
        return "Another speed of it differs: keep only the one from this box, core and library."
    if any(not each.block_bytes and figure.about[0] in each.about for each in others):
        return "A tunnel figure disagrees: check that OpenVPN used the same library and cipher."
    if family(figure.about[0]) == "AES":
        return (
            "Check its unit, and that all AES speeds were taken in one mode: AES-256 costs at most 1.4 times AES-128."
        )
    return "Check its unit, and that its block sizes are from one run."


def outrun_ciphers(file: ProfileFile, mhz: float, instructions: Collection[str]) -> Iterator[tuple[int, str]]:
    """Each fitted series with a tunnel that is faster than its cipher and digest alone."""
    least: dict[str, float] = {}
    for each in _figures(file.model_copy(update={"tunnels": []}), mhz, instructions) if file.tunnels else ():
        if (each.block_bytes or 0) >= _LEAST_JUDGED_BLOCK:
            least[each.about[0]] = min(each.nanoseconds, least.get(each.about[0], math.inf))
    for index, series in enumerate(file.tunnels):
        for case, mbit_s in series.cases("") if series.use == "fit" else ():
            nanoseconds = sum(least.get(str(name), 0) for name in (case.cipher, case.auth))
            if not case.compresses and mbit_s * nanoseconds > 8000:
                yield (
                    index,
                    f"a tunnel cannot carry {mbit_s:g} Mbit/s where {case.cipher_and_digest} alone manages "
                    f"{8000 / nanoseconds:.0f}. Check which cipher it used, and that DCO and compression were off.",
                )
