"""What it takes for a config to use kernel offload (DCO), and what that may give. Nothing of it is measured."""

from weaklink.configs.changes import change_for_offload
from weaklink.configs.config import Config
from weaklink.configs.editing import edited
from weaklink.configs.offload import IF_NONE_IS_PUSHED
from weaklink.configs.reading import config_of
from weaklink.cpu.kernel_vpns import estimate_kernel_vpn
from weaklink.cpu.load import load_cpu
from weaklink.cpu.model import Cpu
from weaklink.results.advice import OffloadAdvice
from weaklink.results.result import Result

_NEEDS = "The box needs Linux 6.16 with OpenVPN 2.7; or OpenVPN 2.6 with the ovpn-dco module, or on FreeBSD 14"
_PUBLISHED_FOR = "gx-412tc"  # the one box with both figures from one system


def offload_advice(config: Config, cpu: Cpu | None, current: Result) -> OffloadAdvice:
    estimate = cpu and estimate_kernel_vpn(
        cpu, "openvpn-dco", current.link_mbit_s or cpu.port.up, current.case.datagram_bytes
    )
    needs = f"{_NEEDS}. It works {IF_NONE_IS_PUSHED}" if config.effect.pulls else _NEEDS
    advice = OffloadAdvice(not config.offload_blockers, _published_gain(), estimate.mbit_s if estimate else None, needs)
    if config.offload_blockers:
        change = change_for_offload(config)
        result = edited(config, change.edit)
        left = config_of(result.document, config.instance.name).offload_blockers
        advice.diff, advice.other_end, advice.usable_after_edit = result.diff, change.other_end, not left
        advice.by_hand = [f"`{each.directive}` must change, as {each.why}" for each in left]
    return advice


def _published_gain() -> float:
    (gain,) = (
        series.mbit_s[0] / series.in_user_space_mbit_s
        for series in load_cpu(_PUBLISHED_FOR).file.kernel_tunnels
        if series.in_user_space_mbit_s
    )
    return gain
