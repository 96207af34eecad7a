"""Lists of values, multiplied into cases."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

from weaklink.scenario.case import Case

MAX_CASES = 100_000
Axes = Mapping[str, Sequence[Any]]


def count(grids: Sequence[Axes]) -> int:
    return sum(math.prod(map(len, grid.values())) for grid in grids)


def expand(grids: Sequence[Axes], exclude: Sequence[Axes] = ()) -> list[Case]:
    cases = dict.fromkeys(
        Case(**dict(zip(grid, combination, strict=True))).normalised()
        for grid in grids
        for combination in itertools.product(*grid.values())
    )
    return [case for case in cases if not any(_matches(case, pattern) for pattern in exclude)]


def _matches(case: Case, pattern: Axes) -> bool:
    return all(getattr(case, name) in values for name, values in pattern.items())
