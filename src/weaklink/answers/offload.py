"""What it takes for a config to use kernel offload (DCO), and what that may give. Nothing of it is measured."""

from dataclasses import dataclass, field
from pathlib import Path

from weaklink.configs.changes import change_for_offload
from weaklink.configs.editing import edited
from weaklink.configs.reading import parse_config
from weaklink.cpu.kernel_vpns import estimate_kernel_vpn
from weaklink.cpu.load import load_cpu
from weaklink.cpu.model import Cpu
from weaklink.report.table import number
from weaklink.results.summary import Result
from weaklink.scenario.load import Config

NEEDS = "The box needs Linux 6.16 with OpenVPN 2.7; or OpenVPN 2.6 with the ovpn-dco module, or on FreeBSD 14"
_PUBLISHED_FOR = "gx-412tc"  # the one box with both figures from one system


@dataclass
class OffloadAdvice:
    """Its fields are those of the JSON output."""

    usable: bool
    published_gain: float
    estimated_mbit_s: float | None
    usable_after_edit: bool = True
    diff: list[str] = field(default_factory=list)
    by_hand: list[str] = field(default_factory=list)
    other_end: str = ""
    needs: str = NEEDS
    measured: bool = False

    def in_words(self, *, is_link_the_limit: bool) -> list[str]:
        gain = f"on a PC Engines APU2, netbenches found it {self.published_gain:.0f} times as fast"
        if is_link_the_limit:
            gain += ", but here the link is the limit"
        elif self.estimated_mbit_s:
            gain += f"; an untested estimate for this box is {number(self.estimated_mbit_s)} Mbit/s"
        state = "This config already allows it" if self.usable else "This config prevents it"
        lines = [f"Kernel offload (DCO), not measured: {gain}. {state}. {self.needs}."]
        lines += [
            "This further edit allows it:" if self.usable_after_edit else "This further edit is a start:",
            *self.diff,
        ] * bool(self.diff)
        return [
            *lines,
            *(f"  By hand: {each}." for each in self.by_hand),
            *[f"  {self.other_end}."] * bool(self.other_end),
        ]


def offload_advice(config: Config, cpu: Cpu | None, current: Result) -> OffloadAdvice:
    estimate = cpu and estimate_kernel_vpn(
        cpu, "openvpn-dco", current.link_mbit_s or cpu.port.up, current.case.datagram_bytes
    )
    advice = OffloadAdvice(not config.offload_blockers, _published_gain(), estimate.mbit_s if estimate else None)
    if config.offload_blockers:
        change = change_for_offload(config)
        result = edited(config, change.edit)
        left = parse_config(result.text, Path(config.name), config.instance).offload_blockers
        advice.diff, advice.other_end, advice.usable_after_edit = result.diff, change.other_end, not left
        advice.by_hand = [f"`{each.directive}` must change, as {each.why}" for each in left]
    return advice


def _published_gain() -> float:
    file = (cpu := load_cpu(_PUBLISHED_FOR)).file
    (offloaded,) = (series.mbit_s[0] for series in file.kernel_tunnels if series.vpn == "openvpn-dco")
    (series,) = (series for series in file.tunnels if "OpenVPN 2.7" in series.note)
    return offloaded / next(rate for case, rate in series.cases(cpu.name) if case.cipher == "AES-256-GCM")
