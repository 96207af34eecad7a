"""How long sampling will take, before anything is known of the host."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from weaklink.cpu.predict import Prediction
from weaklink.emulation import line, planning
from weaklink.emulation.allowances import warm_up_seconds
from weaklink.emulation.duration import sample_seconds
from weaklink.emulation.host_cost import HostCost, calibration_key, stock_cases
from weaklink.emulation.plan import Capacity, Plan
from weaklink.errors import Unsupported
from weaklink.measure.attempts import MOST_ATTEMPTS
from weaklink.measure.calibration import CALIBRATION_SECONDS
from weaklink.measure.sampler import SampleRequest, runs_alone
from weaklink.progress import Work
from weaklink.scenario.case import Case, sender

OVERHEAD_SECONDS = 0.25  # for each sample, between that of netns and that of Docker
_USUAL_HOST = planning.Host("x86_64")
_USUAL_COST = HostCost(device=15e-9, peer=14e-9, traffic=1.5e-9)  # AES-256-GCM, on the benchmark machine
_USUAL_WIRE_RATIO = 1.1
_QUICKEST_HOST = 0.8  # the time of a sample there ÷ the usual
_BUSIEST_HOST = 1.5 * MOST_ATTEMPTS
_QUICKEST_LAB_SECONDS = 1  # to start and remove it: on netns,
_SLOWEST_LAB_SECONDS = 30  # and on a busy Docker engine


def usual_seconds(request: SampleRequest) -> float:
    """Returns what one sample takes on a quiet host, with its warm-up."""
    try:
        plans = _usual_plans(request)
        return sum(sample_seconds(plan, request.seconds) + warm_up_seconds(plan) + OVERHEAD_SECONDS for plan in plans)
    except Unsupported:
        return OVERHEAD_SECONDS


def _usual_plans(request: SampleRequest) -> list[Plan]:
    prediction, case = request.prediction, request.prediction.case
    if not prediction.is_emulated:
        return [planning.host_plan(prediction)]
    costs, steady = defaultdict[str, HostCost](lambda: _USUAL_COST), dict.fromkeys(prediction.nodes, 1)

    def under_quotas(form: Case) -> Plan:
        changed = replace(prediction, case=form)
        return planning.emulation_plan(changed, _USUAL_HOST, costs, steady, request.least_slow_motion)

    ratios = {sender(way): _USUAL_WIRE_RATIO for way in case.directions}
    capacity = Capacity(prediction.bits_s, "device", {}, ratios, _USUAL_COST.total)
    if line.link_has_room(prediction, capacity) and not case.link_loss.percent and (case.call or not case.impaired):
        return [under_quotas(case)]
    k = line.first_slow_motion(prediction, _USUAL_HOST, capacity, request.least_slow_motion)
    on_its_link = line.line_plan(prediction, _USUAL_HOST, capacity, k)
    if min(prediction.link_bits_s.values()) < prediction.bits_s / 2:  # then the CPUs are measured only once
        return [on_its_link]
    return [under_quotas(planning.on_an_open_link(case)), on_its_link]


def step_seconds(request: SampleRequest, asked_jobs: int | None, jobs: int) -> float:
    """Returns what a sample adds to the run's time, where so many are taken at once."""
    return usual_seconds(request) / (1 if runs_alone(request.prediction, asked_jobs) else jobs)


def stock_cases_of(predictions: Collection[Prediction]) -> dict[str, Prediction]:
    """Returns those that must be calibrated, by their key."""
    return {calibration_key(stock): stock for each in predictions for stock, _ in stock_cases(each)}


def calibration_work(stock_cases: int, jobs: int) -> Work:
    return Work.exactly(stock_cases, (CALIBRATION_SECONDS + OVERHEAD_SECONDS) / jobs)


@dataclass(frozen=True)
class TimeForecast:
    """Its fields are those of the JSON output."""

    samples: int  # at the fewest
    most_samples: int
    seconds: float  # at the least
    most_seconds: float  # with every sample taken again, as on a busy host
    calibration_seconds: float  # which come on top, the first time


def forecast(samples: Sequence[Work], calibration: Work, budget_seconds: float) -> TimeForecast:
    """`samples` has an entry for each case."""
    if not samples:
        return TimeForecast(0, 0, 0, 0, 0)
    least = _QUICKEST_HOST * sum(each.least_seconds for each in samples)
    most = _BUSIEST_HOST * sum(each.most_seconds for each in samples)
    last_sample = _BUSIEST_HOST * max(each.most_seconds / each.most_steps for each in samples)
    return TimeForecast(
        sum(each.fewest_steps for each in samples),
        sum(each.most_steps for each in samples),
        _QUICKEST_LAB_SECONDS + min(least, budget_seconds),
        _SLOWEST_LAB_SECONDS + min(most, budget_seconds + last_sample),
        calibration.most_seconds,
    )
