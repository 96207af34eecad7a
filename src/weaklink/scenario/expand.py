"""Lists of values, multiplied into cases."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from operator import and_
from typing import Any

from weaklink.scenario.case import Case

MAX_CASES = 100_000
Axes = Mapping[str, Sequence[Any]]


def count(grids: Sequence[Axes]) -> int:
    return sum(math.prod(map(len, grid.values())) for grid in grids)


def expand(grids: Sequence[Axes], exclude: Sequence[Axes | None] = ()) -> tuple[list[Case], list[int]]:
    """Returns the cases, and the indexes of the entries of `exclude` that match none. A blank entry is None."""
    cases = dict.fromkeys(
        Case(**dict(zip(grid, combination, strict=True))).normalised()
        for grid in grids
        for combination in itertools.product(*grid.values())
    )
    if not (patterns := {index: pattern for index, pattern in enumerate(exclude) if pattern}):
        return list(cases), []
    matching, kept, used = _matcher(patterns), [], 0
    for case in cases:
        used |= (matched := matching(case))
        if not matched:
            kept.append(case)
    return kept, [index for index in patterns if not used >> index & 1]


def _matcher(patterns: Mapping[int, Axes]) -> Callable[[Case], int]:
    """Each pattern is a bit, so that a case is held against them all at once."""
    names = {name for pattern in patterns.values() for name in pattern}
    silent = {name: sum(1 << bit for bit, pattern in patterns.items() if name not in pattern) for name in names}
    naming: dict[tuple[str, Any], int] = defaultdict(int)
    for bit, pattern in patterns.items():
        for name, values in pattern.items():
            for value in values:
                naming[name, value] |= 1 << bit

    def matching(case: Case) -> int:
        return reduce(and_, (silent[name] | naming.get((name, getattr(case, name)), 0) for name in names))

    return matching
