"""A run, as one result for each case."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from weaklink.errors import Exit
from weaklink.results.facts import Facts
from weaklink.results.metrics import Metric
from weaklink.results.result import Result, source_among
from weaklink.results.timing import Timing
from weaklink.scenario.case import label, varying


@dataclass(frozen=True)
class Run:
    folder: Path
    facts: Facts
    rows: list[Result]
    timings: list[Timing] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.facts.scenario.name

    @cached_property
    def axes(self) -> list[str]:
        return varying(row.settings for row in self.rows)

    @cached_property
    def sources(self) -> dict[str, str]:
        """Whether the differences along each axis are modelled or measured."""
        return {axis: source_among(axis, self.rows) for axis in self.axes}

    def by(self, metric: Metric) -> "Run":
        """With that in the place of each case's speed."""
        if not metric.is_of_a_call:
            return self
        return replace(self, rows=[replace(row, speed=row.scores.get(metric)) for row in self.rows])

    def title(self, cpu: str) -> str:
        """The name that people know."""
        return self.facts.cpu_titles.get(cpu, cpu)

    def label(self, row: Result) -> str:
        return label(row.settings | {"cpu": self.title(row.case.cpu)}, self.axes or ("cpu", "cipher"))

    @property
    def exit_code(self) -> Exit:
        if "failed" in (*(row.status for row in self.rows), *(timing.get("status") for timing in self.timings)):
            return Exit.FAILED
        return Exit.HOST_CANNOT if any(row.problem == "unsupported" for row in self.rows) else Exit.FINE
