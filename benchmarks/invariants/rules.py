"""What physics says of a case by itself, and beside variants of itself."""

import math
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from benchmarks.invariants.drawing import outgrows_its_path
from benchmarks.invariants.trials import Variant
from weaklink.emulation.allowances import short_queues
from weaklink.results.result import Result
from weaklink.results.sample import Sample
from weaklink.scenario.case import HOST, NODES, SAME, Case
from weaklink.scenario.values import LinkRate

_COUNTING_SLACK = 1.01  # iperf3 counts whole blocks, and a shaper's bucket may begin full
_LEAST_WIRE_BYTES = 66  # Ethernet's, IP's and UDP's, for each packet
_CPU_TO_SPARE_PERCENT = 70
_MOST_IDLE_EXTRA_MS = 5
_LONGER = 2.5
_RATES = ("mbit_s", "send_mbit_s", "receive_mbit_s")
_ALL = (*_RATES, "loaded_rtt_ms", "idle_rtt_ms", "call_loss_percent")
# What two figures may differ by, as a share and then as an amount.
_SLACKS = {"loaded_rtt_ms": (0.15, 3), "idle_rtt_ms": (0.05, 1.5), "call_loss_percent": (0, 3)}
_RATE_SLACK = 0.07
_LOSSY_RATE_SLACK = 0.25  # such samples scatter by a fifth, so six of them could not show less
_CALLS_RATE_SLACK = 0.2  # a call takes up to a tenth of a slow link, and beside it TCP finds its own window
_CONFIDENCE = 0.99


@dataclass(frozen=True)
class Rule:
    """`order` is that of the case's figures to the variant's: at most, at least, or same."""

    words: str  # for its breach
    variant: Callable[[Variant, Result], Variant | None]
    order: str
    columns: Callable[[Result, Result], Sequence[str]]  # that it holds for, given the case's result and the variant's
    factor: Callable[[Case], float] = lambda _: 1  # on the variant's figures
    rate_slack: float = _RATE_SLACK


def _with(variant: Variant, **changes: object) -> Variant:
    return replace(variant, case=variant.case.but(**changes).normalised())


def on_the_host(variant: Variant, _: Result | None = None) -> Variant | None:
    """Where a CPU is the limit of both, the box may well be faster than this host."""
    case = variant.case
    if not (case.emulated and case.tunnels and case.link_rate):
        return None
    return _with(variant, cpu=HOST, peer_cpu=HOST)


def _is_held_by_its_link(host: Result) -> bool:
    """What overflows a short queue before the host's OpenVPN depends on the host's own speed."""
    return host.bottleneck == "link" or (host.bottleneck == "unknown" and not short_queues(host.case))


def _where_the_link_holds_the_host(result: Result, host: Result) -> Sequence[str]:
    """A box whose CPU holds one direction back has fewer acknowledgements in the other's way."""
    if not _is_held_by_its_link(host):
        return ()
    return ("mbit_s",) if result.bottleneck in NODES else _RATES


def _where_the_cpu_has_spare(result: Result, host: Result) -> Sequence[str]:
    busiest = max(result.device_cpu_percent or 0, result.peer_cpu_percent or 0)
    return _RATES if _is_held_by_its_link(host) and busiest < _CPU_TO_SPARE_PERCENT else ()


def _idle_end_on_the_host(variant: Variant, result: Result) -> Variant | None:
    case = variant.case
    if HOST in (case.cpu, case.peer_cpu):
        return None
    if result.bottleneck == "device" and (result.peer_cpu_percent or math.inf) < _CPU_TO_SPARE_PERCENT:
        return _with(variant, peer_cpu=HOST)
    if result.bottleneck == "peer" and (result.device_cpu_percent or math.inf) < _CPU_TO_SPARE_PERCENT:
        return _with(variant, cpu=HOST, peer_cpu=case.cpu if case.peer_cpu == SAME else case.peer_cpu)
    return None


def _one_tunnel(variant: Variant, _: Result) -> Variant | None:
    case = variant.case
    is_alike = case.tunnels > 1 and not case.client_ciphers
    return _with(variant, tunnels=1, servers=1) if is_alike else None


def _without_its_call(variant: Variant, _: Result) -> Variant | None:
    return _with(variant, call=False) if variant.case.call else None


def _slowed(variant: Variant, result: Result) -> Variant | None:
    return replace(variant, slow_motion=(result.slow_motion or 1) + 1) if result.evidence or not result.mbit_s else None


def _longer(variant: Variant, result: Result) -> Variant:
    return replace(variant, seconds=round(_LONGER * (result.sample_seconds or variant.seconds), 1))


def _slower_cpu(variant: Variant, result: Result) -> Variant | None:
    case = variant.case
    if case.cpu == HOST or not result.evidence:
        return None
    return _with(variant, cpu=f"slower-{case.cpu}.yaml", peer_cpu=case.cpu if case.peer_cpu == SAME else case.peer_cpu)


def _half_the_link(variant: Variant, _: Result) -> Variant | None:
    link = variant.case.link_rate
    return _with(variant, link_rate=LinkRate(link.down / 2, link.up / 2)) if link else None


def _other_backend(variant: Variant, _: Result) -> Variant:
    return replace(variant, backend="netns" if variant.backend == "docker" else "docker")


def _unless_the_host_decides(columns: Sequence[str]) -> Callable[[Result, Result], Sequence[str]]:
    """With no twin, the speed of the host's own CPU changes from one sample to the next."""

    def chosen(*results: Result) -> Sequence[str]:
        is_steady = all(each.evidence or not each.mbit_s or each.is_held_by_its_link for each in results)
        return columns if is_steady else ()

    return chosen


ALWAYS = (
    Rule("an emulated box beats host", on_the_host, "at most", _where_the_link_holds_the_host),
    Rule("a box with CPU to spare is slower than host", on_the_host, "at least", _where_the_cpu_has_spare),
    Rule("an end with CPU to spare moves the rate", _idle_end_on_the_host, "same", lambda *_: ["mbit_s"]),
    Rule(
        "n tunnels carry more than n times one",
        _one_tunnel,
        "at most",
        _unless_the_host_decides(["mbit_s"]),
        lambda case: case.tunnels,
    ),
    Rule(
        "a call moves the rate",
        _without_its_call,
        "same",
        _unless_the_host_decides(["mbit_s"]),
        rate_slack=_CALLS_RATE_SLACK,
    ),
    Rule("k moves a rate, a delay or a loss", _slowed, "same", _unless_the_host_decides(_ALL)),
    Rule("a sample's length moves a rate, a delay or a loss", _longer, "same", _unless_the_host_decides(_ALL)),
)
# A case whose samples take long is held to just one of these.
IN_TURN = (
    Rule("a slower CPU is faster", _slower_cpu, "at least", _unless_the_host_decides(["mbit_s"])),
    Rule("a slower link is faster", _half_the_link, "at least", _unless_the_host_decides(["mbit_s"])),
    Rule("the backends disagree", _other_backend, "same", _unless_the_host_decides(_ALL)),
)
RULES = (*ALWAYS, *IN_TURN)
FAILS = "it fails"
OUTRUNS = "a sample outruns its link in one direction"
RANGE_PASSES = "a range passes its link"
WRONG_DELAY = "a round trip does not fit its link's delay"
SHRINKS = "a tunnel shrinks what it does not compress"
OF_ONE_RESULT = (FAILS, OUTRUNS, RANGE_PASSES, WRONG_DELAY, SHRINKS)


def faults_of(result: Result, samples: Sequence[Sample]) -> Iterator[tuple[str, str]]:
    """Yields each of OF_ONE_RESULT that it breaks, with the figures."""
    case = result.case
    if result.problem == "failed" or (result.problem == "broken" and not outgrows_its_path(case)):
        yield FAILS, str(result.note)
    if case.link_rate and not case.compresses and result.mbit_s:
        link = {"send": case.link_rate.up, "receive": case.link_rate.down}
        payload_share = 1 - _LEAST_WIRE_BYTES / (case.path_mtu + _LEAST_WIRE_BYTES)
        for way in case.directions:
            fastest = max(getattr(each, f"{way}_mbit_s") for each in samples)
            if fastest > _COUNTING_SLACK * payload_share * link[way]:
                yield OUTRUNS, f"{way}s {fastest:.3g} on {link[way]:g}"
        highest = max(result.mbit_s_high or 0, result.hardware_mbit_s_high or 0)
        if highest > (whole := sum(link[way] for way in case.directions)):
            yield RANGE_PASSES, f"{highest:.3g} on {whole:g}"
    if result.wire_ratio and not case.compresses and result.wire_ratio * _COUNTING_SLACK < 1:
        yield SHRINKS, f"its wire_ratio is {result.wire_ratio:.3g}"
    wire_ms, jitter_ms = 2000 * case.link_delay.seconds, 2000 * case.link_jitter.seconds
    if (round_trip := result.idle_rtt_ms or result.loaded_rtt_ms) is not None:
        most = wire_ms + jitter_ms + _MOST_IDLE_EXTRA_MS if result.idle_rtt_ms else math.inf
        if not 0.95 * (wire_ms - jitter_ms) <= round_trip <= most:
            yield WRONG_DELAY, f"{round_trip:.3g} ms on {wire_ms:g}"


@dataclass(frozen=True)
class Breach:
    figures: str
    is_sure: bool


def breach_of(rule: Rule, results: Sequence[Result], samples: Sequence[Sequence[Sample]]) -> Breach | None:
    """Of the case, and then its variant. Returns the surest figure that is out of order by more than its slack."""
    found = []
    for column in rule.columns(*results):
        if any(getattr(each, column) is None for each in results):
            continue
        ours, theirs = ([value for each in side if (value := getattr(each, column)) is not None] for side in samples)
        theirs = [value * rule.factor(results[0].case) for value in theirs]
        share, amount = _SLACKS.get(column, (_LOSSY_RATE_SLACK if _is_held_by_loss(results) else rule.rate_slack, 0))
        first, second = statistics.fmean(ours), statistics.fmean(theirs)
        excess = {"at most": first - second, "at least": second - first, "same": abs(first - second)}[rule.order]
        if (beyond := excess - share * min(first, second) - amount) > 0:
            found.append(Breach(f"{column} {first:.3g} against {second:.3g}", beyond > _noise(ours, theirs)))
    return max(found, key=lambda each: each.is_sure, default=None)


def _is_held_by_loss(results: Sequence[Result]) -> bool:
    return all(each.case.link_loss.percent and each.bottleneck == "unknown" for each in results)


def _noise(first: Sequence[float], second: Sequence[float]) -> float:
    """Returns how far their means may lie apart by chance."""
    from scipy.special import stdtrit

    if (fewest := min(len(first), len(second))) < 3:
        return math.inf
    error = math.sqrt(sum(statistics.variance(each) / len(each) for each in (first, second)))
    return float(stdtrit(2 * fewest - 2, _CONFIDENCE)) * error
