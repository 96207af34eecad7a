"""What one plain quota per CPU scores on the same figures, to show what the emulation is worth."""

import statistics
from collections.abc import Mapping

from weaklink import interruption
from weaklink.measure.plain import plain_quota_mbit_s
from weaklink.measure.session import open_session
from weaklink.measure.worker import Worker
from weaklink.scenario.case import Case
from weaklink.scenario.load import Scenario
from weaklink.workflows.pool import CaseProblem, deal
from weaklink.workflows.progress import progress, say
from weaklink.workflows.recording import OVERHEAD_SECONDS
from weaklink.workflows.run import RunOptions
from weaklink.workflows.subjects import Subjects

_FIRST_SHARE, _LARGEST_SHARE = 0.15, 0.45


def plain_quota_rates(
    tuned_on: Case, its_mbit_s: float, cases: list[Case], seconds: float, options: RunOptions
) -> Mapping[Case, float]:
    """One sample of each case, under the quota that makes `tuned_on` run at its published rate."""
    subjects, backend = Subjects(Scenario("plain-quota", [tuned_on, *cases])), options.choose_backend()
    rates: dict[Case, float] = {}
    share = _FIRST_SHARE

    def take(worker: Worker, case: Case) -> float:
        return plain_quota_mbit_s(worker.rig(), subjects.of(case), share, seconds)

    def receive(case: Case, outcome: float | CaseProblem) -> None:
        if isinstance(outcome, float):
            rates[case] = outcome
        shown.advance(f"{case.cipher}/{case.auth}")

    backend.prepare(None, say)
    with interruption.deferred(), open_session(backend, [subjects.of(tuned_on)], options.jobs, say) as session:
        for _ in range(2):
            reached = statistics.median(take(session.workers[0], tuned_on) for _ in range(3))
            share = min(_LARGEST_SHARE, share * its_mbit_s / reached)
        with progress("Plain quota", len(cases), (seconds + OVERHEAD_SECONDS) / options.jobs) as shown:
            deal(session.workers, cases, take, receive)
    return rates
