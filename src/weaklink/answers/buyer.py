"""Which boxes reach a wanted rate? The whole catalogue is estimated, with no lab."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from weaklink.answers.estimate import estimated
from weaklink.configs.changes import SAFE_CIPHERS
from weaklink.cpu.goodput import link_payload_bits_s
from weaklink.cpu.model import EVIDENCE_LEVELS
from weaklink.cpu.predict import Catalogue, predict
from weaklink.cpu.ranges import RANGES
from weaklink.errors import InputError
from weaklink.results.buying import VERDICTS, Box, BuyersAdvice, WillDo
from weaklink.results.result import Result
from weaklink.scenario.algorithms import NONE
from weaklink.scenario.case import MAX_TUNNELS, Case, sender
from weaklink.scenario.feasibility import only_case
from weaklink.scenario.load import Scenario
from weaklink.scenario.values import LinkRate

_SHORTLIST, _SHORTLIST_OF_SEVERAL = 3, 1  # boxes
_WORTH_A_CHANGE = 1.05  # of cipher, from the default
_FILLS_THE_LINE = 0.95  # of the payload that it can carry


@dataclass(frozen=True)
class Question:
    need: LinkRate  # as the box sees it
    is_line: bool  # typed as down/up
    clients: int | None
    measure_all: bool = False


@dataclass(frozen=True)
class SetUp:
    """One box, run one way."""

    needs: Mapping[Case, float]  # in Mbit/s, with a case for each direction
    results: Mapping[Case, Result]

    @property
    def hardest(self) -> Case:
        return min(self.needs, key=lambda case: self.results[case].rate / self.needs[case])

    @property
    def row(self) -> Result:
        return self.results[self.hardest]

    @property
    def verdict(self) -> WillDo:
        def judged(row: Result, need: float) -> WillDo:
            is_sure = (row.hardware_mbit_s_low or row.mbit_s_low or 0) >= need
            if is_sure:
                return "surely"
            return "probably" if row.rate >= need else "no"

        return max((judged(self.results[case], need) for case, need in self.needs.items()), key=VERDICTS.index)


@dataclass(frozen=True)
class Candidates:
    """Every box, by its estimate."""

    question: Question
    catalogue: Catalogue
    with_one_server: list[SetUp]
    with_several: list[SetUp]  # only where that changes the answer

    def worth_measuring(self) -> list[SetUp]:
        if self.question.measure_all:
            return [*self.with_one_server, *self.with_several]
        return [*_shortlist(self.with_one_server, _SHORTLIST), *_shortlist(self.with_several, _SHORTLIST_OF_SEVERAL)]

    def advice(self, measured: Mapping[Case, Result]) -> BuyersAdvice:
        """What was measured takes the place of its estimate."""

        def boxes(set_ups: Sequence[SetUp]) -> list[Box]:
            known = [
                replace(each, results={case: measured.get(case, row) for case, row in each.results.items()})
                for each in set_ups
            ]
            known.sort(key=lambda each: (VERDICTS.index(each.verdict), -each.row.rate))
            return [_box(each, self.question.clients, self.catalogue) for each in known]

        need, is_line = self.question.need, self.question.is_line
        return BuyersAdvice(
            need_mbit_s=max(need.down, need.up),
            need_down_mbit_s=need.down if is_line else None,
            need_up_mbit_s=need.up if is_line else None,
            clients=self.question.clients,
            cpus=boxes(self.with_one_server),
            several_processes=boxes(self.with_several),
        )


def candidates(scenario: Scenario, question: Question) -> Candidates:
    """The scenario has a case for each CPU."""
    catalogue = Catalogue(scenario.cases, scenario.files)
    if len({case.cpu for case in scenario.cases}) < len(scenario.cases):
        raise InputError("--need chooses the settings itself. Give one value in each --set.")
    cases = [_one_server(only_case([case]), question.clients, catalogue) for case in scenario.cases]
    singles = [_estimated(case, question, catalogue) for case in cases]
    several = [found for each in singles if (found := _with_several(each, question, catalogue))]
    return Candidates(question, catalogue, singles, several)


def _one_server(case: Case, clients: int | None, catalogue: Catalogue) -> Case:
    case = replace(case, keying="tls", compression=NONE, client_ciphers=None)
    case = replace(case, layout="server", tunnels=min(clients, MAX_TUNNELS), servers=1) if clients else case
    return best_cipher([replace(case, cipher=cipher).normalised() for cipher in SAFE_CIPHERS], catalogue)


def best_cipher(cases: Sequence[Case], catalogue: Catalogue) -> Case:
    """The first, unless another is clearly faster. Weaker evidence must win by more than its own doubt."""
    predictions = [predict(case, catalogue) for case in cases]
    levels = {each.case: each.evidence.level for each in predictions if each.evidence}
    firmest = min(levels.values(), key=EVIDENCE_LEVELS.index, default=None)
    worth = {
        each.case: each.bits_s / (1 if level == firmest else RANGES[level].factor)
        for each in predictions
        if (level := levels.get(each.case))
    }
    return max(worth, key=lambda case: worth[case] * (_WORTH_A_CHANGE if case == cases[0] else 1), default=cases[0])


def _estimated(case: Case, question: Question, catalogue: Catalogue) -> SetUp:
    need, line = question.need, case.link_rate
    if case.direction == "both":
        wanted = {"both": need.down + need.up if question.is_line else need.down}
    elif question.is_line:
        wanted = {"receive": need.down, "send": need.up}
    else:  # of an uneven line, a rate that only the faster way can carry means that way
        wanted = {"receive" if line and line.up < need.down <= line.down else case.direction: need.down}
    needs = {}
    for direction, rate in wanted.items():
        prediction = predict(each := replace(case, direction=direction), catalogue)
        # Headers take their share, so the most that can be asked of a line is that it be full.
        if line and rate * 1e6 <= sum(prediction.link_bits_s[sender(way)] for way in each.directions):
            rate = min(
                rate, _FILLS_THE_LINE * sum(link_payload_bits_s(prediction, way) for way in each.directions) / 1e6
            )
        needs[each] = rate
    return SetUp(needs, {each: estimated(each, catalogue)[0] for each in needs})


def _with_several(single: SetUp, question: Question, catalogue: Catalogue) -> SetUp | None:
    """With as many processes as make it sure, or else as it has cores. None unless that changes the answer."""
    case, low = single.hardest, single.row.hardware_mbit_s_low
    if single.verdict == "surely" or not low:
        return None
    count = min(catalogue.cpus[case.cpu].cores, question.clients or MAX_TUNNELS, math.ceil(single.needs[case] / low))
    case = replace(case, servers=count) if question.clients else replace(case, layout="parallel", tunnels=count)
    wider = _estimated(case, question, catalogue)
    return wider if VERDICTS.index(wider.verdict) < VERDICTS.index(single.verdict) else None


def _shortlist(set_ups: Sequence[SetUp], count: int) -> list[SetUp]:
    """The least boxes that will do, since those are the ones in doubt; failing those, the nearest misses."""

    def place(each: SetUp) -> tuple[int, float]:
        return VERDICTS.index(each.verdict), each.row.rate * (1 if each.verdict == "surely" else -1)

    return sorted(set_ups, key=place)[:count]


def _box(set_up: SetUp, clients: int | None, catalogue: Catalogue) -> Box:
    row, need = set_up.row, set_up.needs[set_up.hardest]
    cpu, rate = catalogue.cpus.get(row.case.cpu), row.mbit_s
    by_direction = {case.direction: result.mbit_s for case, result in set_up.results.items()}
    return Box(
        verdict=set_up.verdict,
        title=cpu.title if cpu else row.case.cpu,
        description=cpu.description if cpu else "",
        found_in=cpu.file.found_in if cpu else "",
        measured=bool(row.samples or row.status == "failed"),
        need_mbit_s=need,
        headroom_percent=rate and 100 * (rate / need - 1),
        processes=row.case.processes("device"),
        mbit_s_per_client=rate and clients and rate / clients,
        down_mbit_s=by_direction.get("receive"),
        up_mbit_s=by_direction.get("send"),
        result=row,
    )
