"""Finds the figures of a profile that can only be in another unit than their key's."""

from collections.abc import Iterator
from dataclasses import replace

from weaklink.cpu.curve import cost_at
from weaklink.cpu.fit import applicable_speeds
from weaklink.cpu.model import Cpu
from weaklink.cpu.payload import built_in_payload

Place = tuple[str | int, ...]  # the keys and indexes that lead to a figure
# A wrong unit makes a figure 1,000 times off. Another library, or AES instructions, make it less than 100.
_BEYOND_ANY_BOX = 200
_RATES = ("Mbit/s", "Gbit/s", "kbit/s")  # the key's unit, the next larger and the next smaller
_SPEEDS = ("kB/s", "MB/s", "B/s")


def figures_in_other_units(cpu: Cpu) -> Iterator[tuple[Place, str]]:
    """Yields each one's place, with the cure. Each is held against what its hardware alone would give."""
    if not (cpu.file.wg_bench or cpu.file.tunnels or cpu.file.speeds):
        return
    plain = replace(cpu, file=cpu.file.model_copy(update={"tunnels": [], "speeds": [], "wg_bench": []}))
    for place, what, given, expected, (unit, larger, smaller) in _beside_expected(cpu, plain):
        if given * _BEYOND_ANY_BOX < expected:
            cure = f"It looks like {larger}, or its dot marks thousands. Write {given * 1000:.0f}."
        elif given > expected * _BEYOND_ANY_BOX:
            cure = f"It looks like {smaller}. Write {given / 1000:g}."
        else:
            continue
        yield place, f"{what} is read as {given:g} {unit}, where this CPU should do about {expected:,.0f}. {cure}"


def _beside_expected(cpu: Cpu, plain: Cpu) -> Iterator[tuple[Place, str, float, float, tuple[str, str, str]]]:
    for index, results in enumerate(cpu.file.wg_bench):
        for rate in results.mbit_s if plain.wg_bench_mbit_s else ():
            yield ("wg_bench", index), "wg-bench's result", rate, plain.wg_bench_mbit_s or 0, _RATES
    for index, tunnels in enumerate(cpu.file.tunnels):
        for case, rate in tunnels.cases(cpu.name):
            expected = 8e-6 / plain.seconds_per_byte(case, built_in_payload(case.payload), case.direction)
            yield ("tunnels", index, "mbit_s"), f"the {case.cipher_and_digest} tunnel", rate, expected, _RATES
    for speeds, name in applicable_speeds(cpu.file, cpu.instructions):
        if (by_size := speeds.kb_s.get(name)) and not speeds.engine:
            size = max(by_size)
            place = ("speeds", cpu.file.speeds.index(speeds), "kb_s", name)
            yield place, name, by_size[size], 1e6 * size / cost_at(plain.costs[name], size), _SPEEDS
