"""Times `openssl speed` and `openvpn --test-crypto`, on the host or under an emulated CPU."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from weaklink.cpu.curve import cost_at
from weaklink.cpu.model import Cpu
from weaklink.cpu.signatures import signature_cost
from weaklink.emulation.layout import TWIN_LANE, core_slot
from weaklink.emulation.quota import grantable, quota_for, slow_motion_for
from weaklink.emulation.twin import out_of_step
from weaklink.errors import HostError, InputError, SampleError
from weaklink.lab.commands import last_lines, run_command
from weaklink.measure.labs import Observer
from weaklink.results.timing import Timing
from weaklink.tools import clock, keys
from weaklink.tools.mask import mask_for
from weaklink.tools.openssl import parse_speed, speed_arguments

_ANCHOR_BYTES = 1500  # a full packet
_SLOT, _TWIN_SLOT = core_slot("device", 0), TWIN_LANE + "device"
_SIZING_SHARE = 0.3  # of a host core, for the first look at an algorithm's speed
Rates = Sequence[float]  # bytes per second; or signs and verifies per second


def _rates(output: str, algorithm: str, size: int | None) -> Rates:
    try:
        speeds = parse_speed(output, "openssl speed")
        by_name = {each.name: rates for each, rates in speeds.bytes_s.items()}  # masked or not
        return (by_name[algorithm][size],) if size else speeds.signs_and_verifies_s[algorithm]
    except (KeyError, InputError):
        raise SampleError(f"openssl speed did not time {algorithm}: {last_lines(output, 2)}") from None


def _as_timing(rates: Rates) -> Timing:
    return {"signs_s": rates[0], "verifies_s": rates[1]} if rates[1:] else {"kb_s": rates[0] / 1000}


def time_on_host(algorithm: str, size: int | None, seconds: int, mask: Mapping[str, str]) -> Timing:
    try:
        output = run_command(speed_arguments(algorithm, size, seconds), environment=mask, interruptible=True)
    except HostError as error:
        raise SampleError(str(error)) from None
    return _as_timing(_rates(output, algorithm, size))


def _profile_rates(cpu: Cpu, algorithm: str, size: int | None) -> Rates:
    if size:
        return (size * 1e9 / cost_at(cpu.costs[algorithm], size),)
    cost = signature_cost(cpu, algorithm)
    return 1 / cost.sign_seconds, 1 / cost.verify_seconds


@dataclass
class EmulatedSpeed:
    """Each algorithm gets the quota that gives it the profile's speed at 1,500 bytes, or at signing.

    The same openssl, at 1,500 bytes, runs beside it to cancel the host's noise, as a tunnel's twin does.
    So the level is the profile's, and how it changes with size is the host's OpenSSL's.
    """

    lab: Observer
    _host_rates: dict[tuple[str, frozenset[str]], float] = field(default_factory=dict)

    def time(self, cpu: Cpu, algorithm: str, size: int | None, seconds: int) -> Timing:
        mask, anchor = mask_for(cpu.instructions, self.lab.host.machine), size and _ANCHOR_BYTES
        if (key := (algorithm, cpu.instructions)) not in self._host_rates:
            quota = quota_for(_SIZING_SHARE)
            (output,) = self.lab.run_programs({_SLOT: speed_arguments(algorithm, anchor, 1)}, {_SLOT: quota}, mask)
            self._host_rates[key] = _rates(output, algorithm, anchor)[0] / quota.share
        wanted = _profile_rates(cpu, algorithm, anchor)[0]
        k = slow_motion_for(2 * (share := wanted / self._host_rates[key]))
        quota = quota_for(grantable(share / k, self.lab.host.quota_step))
        programs = {
            _SLOT: speed_arguments(algorithm, size, seconds),
            _TWIN_SLOT: speed_arguments(algorithm, anchor, seconds),
        }
        output, twins = self.lab.run_programs(programs, {_SLOT: quota, _TWIN_SLOT: out_of_step(quota)}, mask)
        scale = wanted / _rates(twins, algorithm, anchor)[0]
        timing, expected = (
            _as_timing([rate * scale for rate in _rates(output, algorithm, size)]),
            _profile_rates(cpu, algorithm, size),
        )
        timing |= (
            {"profile_kb_s": expected[0] / 1000}
            if size
            else {"profile_signs_s": expected[0], "profile_verifies_s": expected[1]}
        )
        return timing | {"slow_motion": k, "pace_correction": scale / k}


def self_test_seconds(lab: Observer, cipher: str, cpu: Cpu | None, share: float | None) -> float:
    """The command of the forum rule, whose digest is OpenVPN's default, as if it had this share of a host core."""
    quotas, mask, time_scale = {}, {}, 1.0
    if cpu and share:
        quotas[_SLOT] = quota_for(grantable(share / slow_motion_for(share), lab.host.quota_step))
        mask, time_scale = mask_for(cpu.instructions, lab.host.machine), share / quotas[_SLOT].share
    arguments = ["openvpn", "--test-crypto", "--secret", lab.put_file("test.key", keys.STATIC_KEY), "--verb", "0"]
    arguments += ["--tun-mtu", "20000", "--cipher", cipher, "--providers", "legacy", "default"]
    timed = f"{clock.COMMAND} && {shlex.join(arguments)} && {clock.COMMAND}"
    (output,) = lab.run_programs({_SLOT: ["sh", "-c", timed]}, quotas, mask)
    if len(instants := clock.instants(output)) != 2:
        raise SampleError(f"openvpn --test-crypto failed: {last_lines(output, 2)}")
    return (instants[1] - instants[0]) / time_scale
