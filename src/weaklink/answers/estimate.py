"""The profiles' own figures for a scenario, with no lab."""

from collections.abc import Iterator, Sequence

from weaklink.cpu.goodput import link_payload_bits_s
from weaklink.cpu.kernel_vpns import KernelEstimate, estimate_kernel_vpn
from weaklink.cpu.predict import Catalogue, Prediction, predict
from weaklink.cpu.ranges import real_box_range
from weaklink.results.estimates import Estimates
from weaklink.results.result import Result
from weaklink.scenario.case import MEASURED, MODELLED_COMPRESSION, Case, having, sender
from weaklink.scenario.feasibility import why_impossible
from weaklink.scenario.load import Scenario

_DEFAULTS = Case("").normalised()
_ESTIMATED_TOO = ("link_rate",)


def estimate(scenario: Scenario, catalogue: Catalogue, vpns: Sequence[str] = ()) -> Estimates:
    """Returns the figures of OpenVPN in user space, and of these kernel VPNs. They are not stored."""
    found = [estimated(case, catalogue, index) for index, case in enumerate(scenario.cases, 1)]
    return Estimates(
        scenario.name,
        {name: cpu.title for name, cpu in catalogue.cpus.items()},
        [row for row, _ in found],
        list(_kernel_estimates(scenario.cases, vpns, catalogue)),
        list(dict.fromkeys(name for _, names in found for name in names)),
    )


def estimated(case: Case, catalogue: Catalogue, case_id: int = 0) -> tuple[Result, list[str]]:
    """With whatever in it only the lab can judge."""
    unjudged = []
    row = Result(id=case_id, case=case, settings=case.settings(), published_mbit_s=catalogue.published_mbit_s.get(case))
    if reason := why_impossible(case):
        row.status, row.problem, row.note = "skipped", "impossible", reason
    elif case.traffic == "ping" or not (prediction := predict(case, catalogue)).evidence:
        unjudged = ["a round trip" if case.traffic == "ping" else "cpu host" if case.tunnels else "the bare link"]
        row.status, row.problem, row.note = "skipped", "unmeasured", f"only the lab can judge {unjudged[0]}"
    else:
        links = [link_payload_bits_s(prediction, way) / 1e6 for way in case.directions]
        row.profile_mbit_s, row.evidence = prediction.bits_s / 1e6, prediction.evidence.level
        row.mbit_s = min(row.profile_mbit_s, sum(links))
        row.hardware_mbit_s_low, row.hardware_mbit_s_high = (
            min(end, sum(links)) for end in real_box_range(row.profile_mbit_s, row.evidence)
        )
        slower = min(prediction.nodes, key=lambda node: prediction.nodes[node].bits_s)
        row.bottleneck = slower if row.profile_mbit_s < sum(links) else "link"
        unjudged = _for_the_lab(prediction)
        notes = [f"the estimate leaves out {', '.join(unjudged)}, which only the lab can judge" * bool(unjudged)]
        row.note = "; ".join(filter(None, [*notes, prediction.evidence.note])) or None
    return row, unjudged


def _for_the_lab(prediction: Prediction) -> list[str]:
    """The settings that may change the figure, and that no profile has a term for."""
    case, stock = prediction.case, prediction.stock
    names = [
        name
        for name in having(MEASURED)
        if (value := getattr(case, name)) != getattr(_DEFAULTS, name) and value != getattr(stock, name)
        if name not in _ESTIMATED_TOO and not (name == "layout" and case.tunnels == 1)
    ]
    return names + ["compression"] * (case.compression in MODELLED_COMPRESSION)


def _kernel_estimates(cases: Sequence[Case], vpns: Sequence[str], catalogue: Catalogue) -> Iterator[KernelEstimate]:
    """For each CPU, on the link and with the traffic of its first case."""
    for name, case in {case.cpu: case for case in reversed(cases) if case.cpu in catalogue.cpus}.items():
        link = sum(predict(case, catalogue).link_bits_s[sender(way)] for way in case.directions) / 1e6
        found = (estimate_kernel_vpn(catalogue.cpus[name], vpn, link, case.datagram_bytes) for vpn in vpns)
        yield from filter(None, found)
