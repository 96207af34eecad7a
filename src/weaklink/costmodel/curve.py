"""Cost as a polynomial in message size. CPU profiles use lines; class models use cubics."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Curve:
    coefficients: tuple[float, ...]  # lowest power first

    def __call__(self, size: float) -> float:
        return sum(coefficient * size**power for power, coefficient in enumerate(self.coefficients))

    def scaled(self, factor: float) -> "Curve":
        return Curve(tuple(coefficient * factor for coefficient in self.coefficients))


def line(per_call: float, per_byte: float) -> Curve:
    return Curve((per_call, per_byte))


def fit_polynomial(sizes: Sequence[float], costs: Sequence[float], degree: int) -> Curve:
    """Least squares on relative errors. On absolute ones, small messages would count for nothing."""
    from numpy.polynomial import Polynomial

    return Curve(tuple(map(float, Polynomial.fit(sizes, costs, degree, w=[1 / cost for cost in costs]).convert().coef)))
