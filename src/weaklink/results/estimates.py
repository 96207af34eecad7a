"""The profiles' own figures for a scenario."""

from dataclasses import dataclass
from functools import cached_property

from weaklink.cpu.kernel_vpns import KernelEstimate
from weaklink.results.result import Result
from weaklink.scenario.case import varying


@dataclass(frozen=True)
class Estimates:
    name: str
    cpu_titles: dict[str, str]
    rows: list[Result]
    kernel_vpns: list[KernelEstimate]
    for_the_lab: list[str]  # what only the lab can judge

    @cached_property
    def axes(self) -> list[str]:
        return varying(row.settings for row in self.rows)
