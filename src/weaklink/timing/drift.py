"""Takes the host's changing speed out of timings that were repeated in shuffled rounds."""

from collections.abc import Mapping, Sequence

Round = Mapping[int, float]  # each job's time, in the order in which they ran

_NEIGHBOURS = 4  # on each side
_PASSES = 4
_QUARTILE = 0.25  # brief disturbances only ever add time


def least(rounds: Sequence[Round]) -> dict[int, float]:
    """It suits unlike jobs, but each must meet the host at full speed once."""
    return {job: min(each[job] for each in rounds) for job in rounds[0]}


def steadied(rounds: Sequence[Round]) -> dict[int, float]:
    """For jobs of like work: each time is divided by how slow its neighbours ran."""
    import numpy

    jobs = sorted(rounds[0])
    column = {job: index for index, job in enumerate(jobs)}
    order = numpy.array([[column[job] for job in each] for each in rounds])
    times = numpy.log([list(each.values()) for each in rounds])
    by_job = numpy.argsort(order, axis=1)
    estimate = fastest = numpy.take_along_axis(times, by_job, axis=1).min(axis=0)
    for _ in range(_PASSES):
        drift = numpy.pad(times - estimate[order], ((0, 0), (_NEIGHBOURS, _NEIGHBOURS)), mode="reflect")
        windows = numpy.lib.stride_tricks.sliding_window_view(drift, 2 * _NEIGHBOURS + 1, axis=1)
        around = numpy.quantile(numpy.delete(windows, _NEIGHBOURS, axis=2), _QUARTILE, axis=2)
        estimate = numpy.quantile(numpy.take_along_axis(times - around, by_job, axis=1), _QUARTILE, axis=0)
    return dict(zip(jobs, map(float, numpy.exp(estimate + numpy.median(fastest - estimate))), strict=True))
