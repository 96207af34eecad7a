"""A class model, after Genge and Haller: one cubic for each class of operation, whatever the algorithm."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import yaml
from numpy.polynomial import Polynomial
from pydantic import Field

from weaklink.scenario.validation import Strict

Size = Annotated[int, Field(ge=1)]


class Cubic(Strict):
    """a4·x³ + a3·x² + a2·x + a1, with the paper's names."""

    a4: float
    a3: float
    a2: float
    a1: float


class _Classes(Strict):
    symmetric_encrypt: Cubic
    symmetric_decrypt: Cubic
    hash: Cubic
    asymmetric_encrypt: Cubic
    asymmetric_decrypt: Cubic


class ClassModel(Strict):
    """As its file has it."""

    description: str = ""
    credit: str = ""
    unit: str = "ms"
    sizes: tuple[Size, Size]  # the smallest and the largest that were fitted, in bytes
    classes: _Classes

    @cached_property
    def curves(self) -> Mapping[str, Polynomial]:
        return {kind: Polynomial((each.a1, each.a2, each.a3, each.a4)) for kind, each in self.classes}

    def document(self) -> dict[str, object]:
        return {name: value for name, value in self.model_dump(mode="json").items() if value}

    def as_yaml(self) -> str:
        return yaml.safe_dump(self.document(), sort_keys=False, default_flow_style=None, allow_unicode=True, width=140)


@dataclass(frozen=True)
class FitError:
    """How well one class's cubic meets its timings."""

    algorithms: int
    error_percent: float  # the mean miss, as a share of the largest time
    worst_error_percent: float  # at any one size
    spread: float  # the slowest algorithm's time ÷ the fastest's


@dataclass(frozen=True)
class Agreement:
    """Between a model's estimates and measured times, over all pairs of protocols."""

    wrongly_ranked_percent: float
    ratio_error_percent: float
    margin_percent: float | None = None  # of the first: half its 95% interval, over other draws of protocols


@dataclass(frozen=True)
class ModelScore:
    """At one size of message."""

    bytes: int
    fitted: Agreement
    paper: Agreement
    papers_error_percent: float | None  # that the paper reports, which is the target
    met: bool | None
