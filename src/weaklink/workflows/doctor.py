"""Finds out what this host can do by trying it."""

from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass, field, replace

from weaklink import interruption
from weaklink.cpu.predict import predict
from weaklink.emulation.plan import UNLIMITED_NODES, NodePlan
from weaklink.emulation.planning import unlimited_plan
from weaklink.emulation.quota import grantable, quota_for
from weaklink.errors import HostError, QuotaNotHeld, SampleError, StepFailed, WeaklinkError
from weaklink.measure.attempts import take_reading
from weaklink.measure.labs import Labs, Observer
from weaklink.measure.sampler import open_samplers
from weaklink.scenario.case import HOST, Case, Value
from weaklink.tools.mask import mask_for

_ODD_SHARE = 0.1234
_TRIAL_SECONDS = 0.4


@dataclass(frozen=True)
class _Capability:
    name: str
    settings: Mapping[str, Value] = field(default_factory=dict)
    cure: str = ""
    cured_error: type[WeaklinkError] = StepFailed  # the cure is given only for this kind of failure
    is_essential: bool = False
    is_limited: bool = False


_CAPABILITIES = (
    _Capability("tunnel", cure="Run: sudo modprobe tun", is_essential=True),
    _Capability(
        "CPU quota and mask",
        {},
        "The kernel needs CONFIG_CFS_BANDWIDTH.",
        QuotaNotHeld,
        is_essential=True,
        is_limited=True,
    ),
    _Capability("UDP traffic", {"traffic": "udp", "payload": "zero", "link_rate": "2mbit"}),
    _Capability(
        "legacy ciphers",
        {"keying": "static", "cipher": "BF-CBC", "auth": "MD4"},
        "Install OpenSSL's legacy provider.",
        SampleError,
    ),
    _Capability("compression", {"compression": "lzo", "payload": "zero"}),
    _Capability("bridged tap", {"dev": "tap"}, "Run: sudo modprobe bridge"),
    _Capability("link_rate", {"link_rate": "50mbit"}, "Run: sudo modprobe sch_tbf"),
    _Capability("link_loss", {"link_loss": "0.1%"}, "Run: sudo modprobe sch_netem"),
    _Capability("link_delay", {"link_delay": "1ms", "link_rate": "5mbit"}),
    _Capability(
        "bond",
        {"layout": "bond", "tunnels": 2, "keying": "static", "cipher": "AES-128-CBC"},
        "Run: sudo modprobe bonding",
    ),
)


@dataclass(frozen=True)
class Finding:
    """Its fields are those of the JSON output."""

    backend: str
    capability: str
    works: bool
    detail: str
    essential: bool  # without it, the backend is of no use


def examine(backends: Mapping[str, Labs]) -> list[Finding]:
    with interruption.deferred():
        return [finding for name, labs in backends.items() for finding in _try_all(name, labs)]


def can_measure(findings: list[Finding]) -> bool:
    useless = {each.backend for each in findings if each.essential and not each.works}
    return any(each.backend not in useless for each in findings)


def _try_all(backend: str, labs: Labs) -> Iterator[Finding]:
    try:
        labs.build(None)
        with open_samplers(labs, [predict(Case(HOST))]) as (sampler,):
            yield Finding(backend, "lab", True, _described(sampler.lab()), True)
            for capability in _CAPABILITIES:
                try:
                    works, detail = True, _try(sampler.lab(), capability)
                except (SampleError, HostError) as error:
                    cure = capability.cure if isinstance(error, capability.cured_error) else ""
                    works, detail = False, f"{error}. {cure}".strip()
                yield Finding(backend, capability.name, works, detail, capability.is_essential)
    except HostError as error:
        yield Finding(backend, "lab", False, str(error), True)


def _described(lab: Observer) -> str:
    host, tools = lab.host_facts, lab.tools(None)
    parts = (
        host.engine,
        f"OpenVPN {tools.openvpn}",
        tools.crypto_library,
        f"iperf3 {tools.iperf3}",
        f"cgroups {host.cgroups}",
    )
    return ", ".join(filter(None, parts))


def _try(lab: Observer, capability: _Capability) -> str:
    """Returns how it was done, where that is worth knowing."""
    plan = unlimited_plan(predict(Case.from_settings({"cpu": HOST, **capability.settings})))
    if capability.is_limited:
        device = NodePlan(1, quota_for(grantable(_ODD_SHARE, lab.host.quota_step)), mask_for([], lab.host.machine))
        plan = replace(plan, nodes=UNLIMITED_NODES | {"device": device})
    reading = take_reading(lab, plan, _TRIAL_SECONDS)
    if plan.limited and lab.host.quota_step:
        return "in whole percents of a core, which figures allow for"
    return ", ".join(f"by {method}" for method in astuple(reading.methods) if method)
