"""The answer to `advise --need`, from the advice that its run keeps."""

from collections.abc import Iterator, Sequence

from weaklink.report.estimate import KERNEL_HINT
from weaklink.report.table import Table, number, span
from weaklink.results.buying import VERDICTS, Box, BuyersAdvice, WillDo
from weaklink.scenario.case import MAX_TUNNELS

_MOST_SURE, _MOST_PROBABLE, _NEAREST_MISSES, _MOST_WITH_SEVERAL = 11, 3, 2, 3  # so that it all fits a page
_MOST_NAMED = 3


def question(advice: BuyersAdvice) -> str:
    rate = f"{advice.need_mbit_s:g} Mbit/s"
    if advice.need_down_mbit_s:
        rate = f"{advice.need_down_mbit_s:g} Mbit/s down and {advice.need_up_mbit_s:g} up"
    clients = f" for {count} client{'s' * (count > 1)}" if (count := advice.clients) else ""
    return f"Which box runs OpenVPN at {rate}{clients}?"


def _with(boxes: Sequence[Box], verdict: WillDo) -> list[Box]:
    return [box for box in boxes if box.verdict == verdict]


def leading(boxes: Sequence[Box]) -> list[Box]:
    """Those around the line between yes and no, and whatever was measured. They come fastest first."""
    near = [
        *_with(boxes, "surely")[-_MOST_SURE:],
        *_with(boxes, "probably")[:_MOST_PROBABLE],
        *_with(boxes, "no")[:_NEAREST_MISSES],
    ]
    return [box for box in boxes if box in near or box.measured]


def _named(boxes: Sequence[Box]) -> str:
    more = f" and {len(boxes) - _MOST_NAMED} more" if boxes[_MOST_NAMED:] else ""
    return ", ".join(box.title for box in boxes[:_MOST_NAMED]) + more


def in_words(advice: BuyersAdvice) -> Iterator[str]:
    boxes = advice.cpus
    if sure := _with(boxes, "surely"):
        yield f"These will surely do, from the least: {_named(sure[::-1])}."
    if probable := _with(boxes, "probably"):
        yield f"These will probably do: {_named(probable)}. Try one before you buy many."
    if not (sure or probable):
        best = boxes[0]
        nearest = f" The nearest is {best.title}, at {number(best.result.mbit_s)} Mbit/s." * bool(best.result.mbit_s)
        held = " The line or the port holds it back." * (best.result.bottleneck == "link")
        yield f"No box does it with one OpenVPN server.{nearest}{held}"
    if any(box.need_mbit_s < advice.need_mbit_s and box.result.bottleneck == "link" for box in (*sure, *probable)):
        yield "Headers take about a tenth of a line, so a box that fills the line counts as enough."
    if advice.need_down_mbit_s and boxes[0].result.case.direction != "both":
        yield "Down and up are judged one at a time, and Mbit/s is for the harder of the two."
    if (advice.clients or 0) > MAX_TUNNELS:
        yield f"Servers were measured with {MAX_TUNNELS} clients, the most that a lab takes."
    yield f"{KERNEL_HINT} A smaller box may do with those."


def tables(advice: BuyersAdvice) -> list[Table]:
    boxes, several = advice.cpus, [box for box in advice.several_processes if box.verdict != "no" or box.measured]
    found = [table(shown := leading(boxes), "With one ordinary server", _left_out(boxes, shown))]
    if several:
        shown = [box for index, box in enumerate(several) if index < _MOST_WITH_SEVERAL or box.measured]
        notes = ["Each process needs its own port and subnet, and an even share of the load. One client gets no more."]
        found.append(table(shown, "Another option: several OpenVPN processes", [*notes, *_left_out(several, shown)]))
    return found


def _left_out(boxes: Sequence[Box], shown: Sequence[Box]) -> list[str]:
    hidden = [box for box in boxes if box not in shown]
    counts = [f"{count} {verdict}" for verdict in VERDICTS if (count := len(_with(hidden, verdict)))]
    problems = [f"{box.title}: {box.result.note}" for box in shown if box.result.status != "ok"]
    return [*problems, *[f"Not shown: {', '.join(counts)}. report.html and --json have them all."] * bool(counts)]


def table(boxes: Sequence[Box], title: str, notes: Sequence[str] = ()) -> Table:
    def cells(box: Box) -> dict[str, str]:
        return {
            "box": box.title,
            "Mbit/s": number(box.result.mbit_s) or box.result.status,
            "will do": box.verdict if box.result.mbit_s else "unknown",
            "real box": span(box.result.hardware_mbit_s_low, box.result.hardware_mbit_s_high),
            "up": number(box.up_mbit_s) * (box.result.case.direction == "receive"),
            "down": number(box.down_mbit_s) * (box.result.case.direction == "send"),
            "processes": str(box.processes) * (box.processes > 1),
            "cipher": box.result.case.cipher or "",
            "evidence": box.result.evidence or "",
            "lab": "measured" if box.measured else "not run",
            "found in": box.found_in,
        }

    rows = list(map(cells, boxes))
    return Table(
        list(rows[0]) if rows else [], [list(row.values()) for row in rows], title, notes
    ).without_empty_columns()
