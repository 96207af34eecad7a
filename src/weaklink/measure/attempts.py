"""The one retry loop. It goes round after a retryable error, while UDP's load is unsettled, and after a disturbance."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from weaklink.emulation.duration import sample_seconds
from weaklink.emulation.plan import Plan
from weaklink.errors import RetryableError, Withheld
from weaklink.measure import overload
from weaklink.measure.doubts import disturbance, verify_delay_line, verify_trust
from weaklink.measure.labs import Observer
from weaklink.measure.proof import verify
from weaklink.measure.reading import Reading
from weaklink.measure.stalls import Stall, verify_steady

_MOST_RETRIES = {"error": 2, "load": 11, "disturbed": 2}  # a retry for one reason renews those before it
MOST_ATTEMPTS = 1 + _MOST_RETRIES["disturbed"]  # at a sample, on a busy host
_TRIAL_SECONDS = 0.4  # while UDP's load is still far off
Discard = Callable[[Reading | Stall], None]


def take_reading(
    lab: Observer,
    plan: Plan,
    seconds: float | None,
    replan: Callable[[Reading], Plan] | None = None,
    discard: Discard = lambda _: None,
) -> Reading:
    """Returns a reading that is proved to be what was asked for.

    Attempts that stalled or were disturbed go to `discard`, and `replan` follows the latter. If the last is disturbed
    too, the sample is withheld.
    """
    retries: Counter[str] = Counter()

    def retry(reason: str) -> bool:
        retries[reason] += 1
        for earlier in list(_MOST_RETRIES)[: list(_MOST_RETRIES).index(reason)]:
            retries[earlier] = 0
        return retries[reason] <= _MOST_RETRIES[reason]

    plan, is_udp = overload.with_first_offer(plan), plan.case.traffic == "udp"
    search, is_trial = overload.LoadSearch(), is_udp and math.isinf(plan.expected_bits_s)
    while True:
        length = sample_seconds(plan, _TRIAL_SECONDS if is_trial else seconds)
        try:
            verify_steady(reading := lab.observe(plan, length))
        except RetryableError as error:
            if isinstance(error, Stall):
                discard(error)
                if error.reading:
                    verify_delay_line(error.reading)
            if not retry("error"):
                raise
            continue
        if is_udp and (is_trial or not all(map(overload.is_settled, reading.lanes))) and retry("load"):
            is_last = retries["load"] == _MOST_RETRIES["load"]
            plan = search.with_next_offer(reading)
            is_trial = any(map(overload.wants_more, reading.lanes)) and not is_last
            continue
        if replan and (cause := disturbance(reading)):
            discard(reading)
            if not retry("disturbed"):
                raise Withheld(cause)
            plan, search = overload.with_first_offer(replan(reading)), overload.LoadSearch()
            continue
        verify(reading)
        verify_trust(reading)
        if is_udp and not overload.is_near_enough(reading):
            discard(reading)
            raise Withheld(
                "no steady rate was found for this UDP load. Stop other work, or give smaller datagram_bytes"
            )
        remarks = list(reading.remarks)
        if seconds and length > seconds:
            remarks.append(f"{seconds:g} s is too short for this case, so its samples are longer")
        return replace(reading, remarks=remarks)
