"""iperf3's arguments and reports.

The sender is the client wherever it can be, since 3.12 can hang with `-R`. `-F` on a receiver would overwrite its
file. Flows are ended by a signal, all at one instant, so their last intervals line up however unevenly they started.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

from weaklink.errors import RetryableError, SampleError

UDP_BURST = 16  # a fixed burst keeps the wake-ups per packet the same at every rate
_LAST_WITH_SOUND_BURSTS = (3, 15)  # later senders have threads, and 3.18 takes a burst for leave to flood
_LAST_WITH_CLIENTS_UDP_FILES = (3, 13)  # in later ones, only a server sends datagrams from a file
_LAST_WITH_UDP_FILES = (3, 19)  # later ones refuse them, but send from a file of their own that can be written to
_LATE_START_SECONDS = 0.06  # its start-up may wait for one delayed acknowledgement
_INTERVAL_KEYS = {"start", "end", "seconds", "bytes"}
_OUR_OWN_SIGNAL = re.compile(r"interrupt|has terminated|Broken pipe|reset by peer|unexpectedly|Connection refused")


@dataclass(frozen=True)
class Flow:
    version: tuple[int, ...]  # the sender's
    source: str
    target: str
    port: int
    streams: int
    longest_seconds: int
    interval_seconds: float
    datagram_bytes: int | None = None
    offered_bits_s: float = 0
    buffer_bytes: int | None = None
    payload_file: str | None = None
    tcp_block_bytes: int = 32768
    congestion_control: str = "cubic"
    in_bursts: bool = True  # for UDP

    @property
    def block_bytes(self) -> int:
        return self.datagram_bytes or self.tcp_block_bytes

    @property
    def roles(self) -> dict[str, str]:
        """Which end is the server, and which the client."""
        if self.datagram_bytes and self.payload_file and self.version > _LAST_WITH_CLIENTS_UDP_FILES:
            return {"server": "sender", "client": "receiver"}
        return {"server": "receiver", "client": "sender"}


def parse_version(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", text)[:2]))


def reads_payload_files(version: tuple[int, ...], traffic: str) -> bool:
    return traffic == "tcp" or version <= _LAST_WITH_UDP_FILES


def arguments(flow: Flow, role: str) -> list[str]:
    sends = flow.roles[role] == "sender"
    own, other = (flow.source, flow.target) if sends else (flow.target, flow.source)
    words = ["iperf3", "-J", "-4", "-B", own, "-p", str(flow.port), "-i", str(flow.interval_seconds)]
    words += ["-F", flow.payload_file] if sends and flow.payload_file else []
    if role == "server":
        return [*words, "-s", "-1"]
    words += ["-c", other, "--connect-timeout", "20000", *([] if sends else ["-R"])]
    words += ["-t", str(flow.longest_seconds), "-P", str(flow.streams), "-l", str(flow.block_bytes)]
    if flow.datagram_bytes:
        burst = f"/{UDP_BURST}" if flow.in_bursts and flow.version <= _LAST_WITH_SOUND_BURSTS else ""
        words += ["-u", "-b", f"{flow.offered_bits_s / flow.streams:.0f}{burst}"]
    else:
        words += ["-C", flow.congestion_control]
    return words + (["-w", str(flow.buffer_bytes)] if flow.buffer_bytes else [])


def parse_report(output: str) -> dict[str, Any]:
    """Some versions exit 0 on failure, so the report's own `error` is what counts."""
    try:
        report: dict[str, Any] = json.JSONDecoder().raw_decode(output[output.index("{") :])[0]
    except ValueError:  # its signal handler is not safe, so now and then it dies without a report
        raise RetryableError(f"iperf3 left no report: {output.strip()[-200:] or 'no output'}") from None
    report.get("start", {}).pop("system_info", None)  # it names the host, and runs are shared
    # The signal can also strike while an interval is half written.
    report["intervals"] = [each for each in report.get("intervals", []) if each.get("sum", {}).keys() >= _INTERVAL_KEYS]
    error = report.get("error", "")
    if "interrupt" in error and not report["intervals"]:  # a UDP flow waits for ever if its first datagram is lost
        raise RetryableError("iperf3 hung while starting")
    if not report["intervals"] or (error and not _OUR_OWN_SIGNAL.search(error)):
        raise SampleError(f"iperf3 failed: {error or 'it measured nothing'}")
    return report


@dataclass(frozen=True)
class Window:
    """The last stretch of one end's report."""

    bytes: int
    seconds: float
    retransmits: int
    longest_silence: float
    fullest_interval_bytes: int

    @property
    def bits_s(self) -> float:
        return self.bytes * 8 / self.seconds


def last_window(report: dict[str, Any], seconds: float, *, ended_late: bool = False) -> Window:
    """The whole intervals that come nearest to the report's last `seconds`.

    A process that waited its turn to end counts that wait, without traffic, into its final interval.
    """
    intervals = [interval["sum"] for interval in report["intervals"]]
    start = intervals[-1]["end"] - seconds
    if start < -max(0.1 * seconds, _LATE_START_SECONDS):
        raise RetryableError(
            f"iperf3 began late: it ran for {intervals[-1]['end']:.2f} s of the sample's {seconds:.2f} s"
        )
    if ended_late and intervals[1:]:
        intervals.pop()
        start = intervals[-1]["end"] - seconds
    chosen = [each for each in intervals if (each["start"] + each["end"]) / 2 >= start] or intervals[-1:]
    silence = longest = 0.0
    for interval in chosen:
        silence = 0 if interval["bytes"] else silence + interval["seconds"]
        longest = max(longest, silence)
    return Window(
        bytes=sum(interval["bytes"] for interval in chosen),
        seconds=chosen[-1]["end"] - chosen[0]["start"],
        retransmits=sum(interval.get("retransmits", 0) for interval in chosen),
        longest_silence=longest,
        fullest_interval_bytes=max(interval["bytes"] for interval in chosen),
    )


@dataclass(frozen=True)
class FlowResult:
    direction: str
    path: int
    received: Window
    sent: Window
    reports: dict[str, Any]  # both ends', as iperf3 wrote them


def complaint(output: str) -> str:
    found = re.search(r'"error":\s*"([^"]*)"', output)
    return found[1] if found else output.strip()[-200:] or "no output"
