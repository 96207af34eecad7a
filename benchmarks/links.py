"""Does a link in the lab give what the same line gives, wired by hand?"""

import math
import re
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from benchmarks.harness import HERE, Bench, Finding, at_most, percent_apart
from weaklink.lab.commands import run_command
from weaklink.report.table import number
from weaklink.tools.ping import answers

_MOST_APART_PERCENT = 25
_SAME_TUNNEL = "cpu: pi4\nkeying: static\ncipher: AES-128-CBC\nauth: SHA1\n"
_SEGMENT_BYTES = 1350  # of payload, in that tunnel


@dataclass(frozen=True)
class _ByHand:
    mbit_s: dict[str, float]  # by direction
    round_trip_ms: float


def _by_hand(*openvpn_options: str, **line: object) -> _ByHand:
    environment = {name.upper(): str(value) for name, value in line.items()}
    said = run_command(["sh", str(HERE / "line-by-hand.sh"), *openvpn_options], environment=environment)
    rates = {way: float(rate) for way, rate in re.findall(r"^(send|receive) ([\d.]+)$", said, re.MULTILINE)}
    return _ByHand(rates, statistics.median(time for _, time in answers(said)))


def _queue_bytes(mbit_s: int, milliseconds: int) -> int:
    return mbit_s * 125 * milliseconds


def _against(what: str, lab: float | None, other: float, judge: str = "by hand") -> Finding:
    words = f"{what}: {number(lab)} against {number(other)} {judge}, % apart"
    return at_most(words, percent_apart(lab or 0, other), _MOST_APART_PERCENT)


def line_by_hand(bench: Bench) -> Iterator[Finding]:
    for queue_ms in (20, 200):
        hand = _by_hand(up_queue_bytes=_queue_bytes(20, queue_ms))
        (row,) = bench.rows(f"{_SAME_TUNNEL}link_rate: 20mbit\nlink_queue: {queue_ms}ms\nrepeats: 2")
        yield _against(f"ms behind a {queue_ms} ms queue", row.loaded_rtt_ms, hand.round_trip_ms)


def shaped_download(bench: Bench) -> Iterator[Finding]:
    """The lab shapes a download before the line, and a box can only shape what has crossed it."""
    line = {"down_mbit": 50, "up_mbit": 10, "down_queue_bytes": _queue_bytes(50, 200)}
    hand = _by_hand(**line, directions="receive", shaped_mbit=45, shaped_queue_bytes=_queue_bytes(45, 10))
    (row,) = bench.rows(f"{_SAME_TUNNEL}link_rate: 45mbit/9mbit\nlink_queue: 10ms\ndirection: receive\nrepeats: 3")
    yield _against("ms", row.loaded_rtt_ms, hand.round_trip_ms)
    yield _against("Mbit/s", row.mbit_s, hand.mbit_s["receive"])


def both_ways(bench: Bench) -> Iterator[Finding]:
    hand = _by_hand(down_mbit=100, down_queue_bytes=_queue_bytes(100, 50), directions="send receive")
    (row,) = bench.rows(f"{_SAME_TUNNEL.replace('pi4', 'pi5')}link_rate: 100mbit/20mbit\ndirection: both\nrepeats: 3")
    yield _against("Mbit/s up", row.send_mbit_s, hand.mbit_s["send"])
    yield _against("Mbit/s down", row.receive_mbit_s, hand.mbit_s["receive"])


def small_window(bench: Bench) -> Iterator[Finding]:
    buffers = ("--sndbuf", "65536", "--rcvbuf", "65536")
    hand = _by_hand(*buffers, down_mbit=100, up_mbit=100, delay_ms=20, proto="tcp")
    text = "link_rate: 100mbit\nlink_delay: 20ms\nproto: tcp\nsndbuf: 65536\nrcvbuf: 65536\nrepeats: 3"
    (row,) = bench.rows(_SAME_TUNNEL + text)
    yield _against("Mbit/s", row.mbit_s, hand.mbit_s["send"])
    yield Finding("64 kB, and the kernel's double of it, over 40 ms: Mbit/s", f"{number(65536 * 8 / 40e3)} to 26.2")


def lossy_path(bench: Bench) -> Iterator[Finding]:
    for loss_percent in (0.2, 1):
        hand = _by_hand(down_mbit=50, up_mbit=50, delay_ms=20, loss_percent=loss_percent, measured_seconds=90)
        (row,) = bench.rows(
            f"{_SAME_TUNNEL}link_rate: 50mbit\nlink_delay: 20ms\nlink_loss: {loss_percent}%\nrepeats: 8"
        )
        theory = 8 * _SEGMENT_BYTES / 0.04 * math.sqrt(1.5 / (loss_percent / 100)) / 1e6
        yield _against(f"Mbit/s at {loss_percent}% loss", row.mbit_s, hand.mbit_s["send"])
        yield Finding("the same by Mathis's formula, which knows no time-outs", number(theory))


BENCHMARKS = (line_by_hand, shaped_download, both_ways, small_window, lossy_path)
