"""Advice on one set-up, as tables and in words."""

from collections.abc import Iterator, Sequence

from weaklink.report.answer import LIMITS, real_box_in_words
from weaklink.report.table import Table, change_span, number, percent_change
from weaklink.results.advice import BoxAdvice, OffloadAdvice, TriedChange
from weaklink.results.result import Result
from weaklink.scenario.case import label


def tables(advice: BoxAdvice) -> list[Table]:
    """Returns one for throughput, and one for latency where that was tried."""
    return [
        _table(row, [entry for entry in advice.changes if entry.aim == aim], for_latency=aim == "latency")
        for row, aim in ((advice.current, "throughput"), (advice.call, "latency"))
        if row
    ]


def in_words(advice: BoxAdvice, title: str, advised: Sequence[tuple[TriedChange, Sequence[str]]]) -> Iterator[str]:
    """Each advised change comes with the steps that the diff does not show."""
    yield from _as_it_stands(advice.current, title, advice.call)
    easiest_first = sorted(advised, key=lambda pair: pair[0].kind == "tunnels")
    yield from _what_to_do(easiest_first, advice.combined)
    if advice.diff:
        yield "The edit, checked by importing its result:"
        yield from advice.diff
    if advice.dco:
        yield from _offload(advice.dco, is_link_the_limit=advice.current.bottleneck == "link")


def _offload(dco: OffloadAdvice, *, is_link_the_limit: bool) -> Iterator[str]:
    gain = f"on a PC Engines APU2, netbenches found it {dco.published_gain:.0f} times as fast"
    if is_link_the_limit:
        gain += ", but here the link is the limit"
    elif dco.estimated_mbit_s:
        gain += f"; an untested estimate for this box is {number(dco.estimated_mbit_s)} Mbit/s"
    state = "This config already allows it" if dco.usable else "This config prevents it"
    yield f"Kernel offload (DCO), not measured: {gain}. {state}. {dco.needs}."
    if dco.diff:
        yield "This further edit allows it:" if dco.usable_after_edit else "This further edit is a start:"
        yield from dco.diff
    yield from (f"  By hand: {each}." for each in dco.by_hand)
    if dco.other_end:
        yield f"  {dco.other_end}."


def _change(entry: TriedChange, *ratios: float | None) -> list[float | None]:
    """Of the speed, or of the delay."""
    return [1 / ratio if ratio and entry.aim == "latency" else ratio for ratio in ratios]


def _table(current: Result, tried: Sequence[TriedChange], *, for_latency: bool) -> Table:
    better, worse = ("better", "worse") if for_latency else ("faster", "slower")
    delay = number(current.loaded_rtt_ms) * for_latency
    rows = [["as it stands", number(current.mbit_s) or "broken", delay, "", "", "", "", "", current.evidence or ""]]
    for each in tried:
        verdict = "cures it" if each.beats_noise else "not measured"
        if each.ratio_high:
            unsure = "too noisy to tell" if each.may_hide_a_large_gain else "no clear gain"
            verdict = better if each.beats_noise else worse if each.ratio_high < 1 else unsure
        gain = [
            percent_change(*_change(each, each.ratio)),
            change_span(*_change(each, each.ratio_low, each.ratio_high)),
            change_span(*_change(each, each.hardware_ratio_low, each.hardware_ratio_high)),
        ]
        figures = number(each.mbit_s), number(each.loaded_rtt_ms) * for_latency
        rows.append([each.change, *figures, *gain, verdict, each.source * bool(each.mbit_s), each.evidence or ""])
    headers = [
        "tried",
        "Mbit/s",
        "a call's ms",
        "delay" if for_latency else "gain",
        "95% interval",
        "real box",
        "verdict",
    ]
    notes = [f"{each.change}: {each.note}" for each in tried if not (each.ratio or each.beats_noise) and each.note]
    return Table([*headers, "gain is", "evidence"], rows, notes=notes).without_empty_columns()


def _as_it_stands(current: Result, title: str, call: Result | None) -> Iterator[str]:
    set_up = f"As it stands ({label(current.settings, ['cipher', 'auth', 'proto'])}), it"
    if not current.mbit_s:
        yield f"{set_up} is {current.note}."
    else:
        yield (
            f"{set_up} carries {number(current.mbit_s)} Mbit/s on {title}.{real_box_in_words(current)} "
            f"The limit is {LIMITS[str(current.bottleneck)]}."
        )
    if current.bottleneck == "link":
        yield "No other cipher, and no other way to save CPU time, can help; so none was tried."
    if call and call.loaded_rtt_ms:
        assumed = " That takes the line's buffer to be short; state yours with --set link_queue=200ms."
        lost = "" if call.call_loss_percent is None else f", and {call.call_loss_percent:.1f}% of its packets are lost"
        yield (
            f"Under load, a call's round trip takes {number(call.loaded_rtt_ms)} ms{lost}."
            f"{assumed * (call.bottleneck == 'link' and not call.case.link_queue)}"
        )
    elif call:
        yield f"A call's round trip could not be measured: {call.note}."
    if current.weaknesses:
        yield f"It is unsafe: {'; '.join(map(str, current.weaknesses.values()))}."


def _what_to_do(advised: Sequence[tuple[TriedChange, Sequence[str]]], combined: Sequence[TriedChange]) -> Iterator[str]:
    for entry, steps in advised:
        yield f"{'Do this' if entry.beats_noise else 'For safety'}: {_outcome(entry)}"
        yield from (f"  {step}." for step in (*steps, entry.other_end) if step)
    if not advised:
        yield "No safe change beat the noise."
    yield from (f"Together: {_outcome(entry)}" for entry in combined)


def _outcome(entry: TriedChange) -> str:
    if not entry.mbit_s:
        return f"{entry.change} was not measured: {entry.note}."
    if entry.aim == "latency":
        delay, rate = number(entry.loaded_rtt_ms), number(entry.mbit_s)
        return f"{entry.change}: a call's round trip falls to {delay} ms, at {rate} Mbit/s."
    if not entry.ratio:
        return f"{entry.change}: sessions work again, at {number(entry.mbit_s)} Mbit/s."
    limit = "" if entry.bottleneck == "device" else f", limited by {LIMITS[str(entry.bottleneck)]}"
    real = change_span(entry.hardware_ratio_low, entry.hardware_ratio_high)
    doubt = f" A real box should see {real}." * bool(real)
    return f"{entry.change}: {percent_change(entry.ratio)}, to {number(entry.mbit_s)} Mbit/s{limit}.{doubt}"
