"""Random protocols, and how well a model's estimates order them."""

import math
import random
from collections.abc import Sequence
from statistics import NormalDist

from weaklink.results.class_model import Agreement
from weaklink.timing.protocol import Operation, Protocol

_OPERATIONS = ("encrypt", "decrypt", "hash", "public-encrypt", "private-decrypt")
_MESSAGES, _OPERATIONS_PER_MESSAGE = (2, 8), (1, 4)


def random_protocols(count: int, seed: int, size: int) -> list[Protocol]:
    """One seed gives the same protocols at every message size."""
    chance = random.Random(seed)

    def operations() -> tuple[Operation, ...]:
        lengths = [chance.randint(*_OPERATIONS_PER_MESSAGE) for _ in range(chance.randint(*_MESSAGES))]
        return tuple(Operation(name, size) for name in chance.choices(_OPERATIONS, k=sum(lengths)))

    return [Protocol(str(number), operations()) for number in range(count)]


def agreement(estimated: Sequence[float], measured: Sequence[float]) -> Agreement:
    """Over all pairs. A pair that the model calls equal counts as half wrong, as a coin would be.

    The ratio error is by how much the larger of the estimated and the measured ratio exceeds the smaller.
    """
    import numpy

    first, second = numpy.triu_indices(len(measured), 1)
    guessed, found = (logs[first] - logs[second] for logs in (numpy.log(estimated), numpy.log(measured)))
    wrong = numpy.where(abs(guessed) < 1e-12, 0.5, guessed * found < 0)
    # Pairs share protocols, so the mean's variance is that of a U-statistic: 4/n times that of one protocol's share.
    each = (numpy.bincount(first, wrong, len(measured)) + numpy.bincount(second, wrong)) / (len(measured) - 1)
    margin = NormalDist().inv_cdf(0.975) * 2 * each.std() / math.sqrt(len(measured))
    return Agreement(*(100 * float(x) for x in (wrong.mean(), numpy.expm1(abs(guessed - found)).mean(), margin)))
