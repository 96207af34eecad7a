"""Finds out what this host can do by trying it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from weaklink import interruption
from weaklink.cpu.mask import mask_for
from weaklink.cpu.payload import built_in_payload
from weaklink.cpu.quota import quota_for
from weaklink.errors import HostError, SampleError
from weaklink.lab.backend import Backend
from weaklink.lab.choice import all_backends
from weaklink.measure.emulation import unlimited_setup
from weaklink.measure.proof import verify
from weaklink.measure.rig import Rig
from weaklink.measure.session import open_session
from weaklink.measure.setup import NodeSetup
from weaklink.measure.subject import Subject
from weaklink.scenario.case import HOST, Case
from weaklink.workflows.progress import say

_TRIALS = {
    "tunnel": (Case(HOST), "Check that /dev/net/tun exists: sudo modprobe tun"),
    "CPU quota and mask": (Case(HOST), "The kernel needs CONFIG_CFS_BANDWIDTH."),
    "legacy ciphers": (Case(HOST, cipher="BF-CBC", auth="MD4", keying="static"), "Install OpenSSL's legacy provider."),
    "compression": (Case(HOST, compression="lzo", payload="zero"), "Use OpenVPN 2.6, as the docker backend does."),
    "bridged tap": (Case(HOST, dev="tap"), "Run: sudo modprobe bridge"),
    "link_rate": (Case(HOST, link_rate="50mbit"), "Run: sudo modprobe sch_tbf"),
    "link_loss": (Case(HOST, link_loss="0.1%"), "Run: sudo modprobe sch_netem"),
    "link_delay": (Case(HOST, link_delay="1ms"), ""),
    "bond": (Case(HOST, layout="bond", tunnels=2, keying="static", cipher="AES-128-CBC"), "Run: sudo modprobe bonding"),
}
ESSENTIAL = ("lab", "tunnel", "CPU quota and mask")


@dataclass(frozen=True)
class Finding:
    backend: str
    capability: str
    works: bool
    detail: str


def examine(only: str) -> list[Finding]:
    with interruption.deferred():
        return [finding for backend in all_backends() if only in ("auto", backend.name) for finding in _try(backend)]


def _try(backend: Backend) -> Iterator[Finding]:
    try:
        backend.prepare(None, say)
        with open_session(backend, [Subject(Case(HOST), built_in_payload("random"), None, None)], 1, say) as session:
            worker = session.workers[0]
            tools = "OpenVPN {openvpn}, {crypto_library}, iperf3 {iperf3}, cgroups {cgroups}".format(
                **worker.rig().facts
            )
            yield Finding(backend.name, "lab", True, tools)
            for capability, (case, cure) in _TRIALS.items():
                try:
                    yield Finding(backend.name, capability, True, _trial(worker.rig(), capability, case.normalised()))
                except (SampleError, HostError) as error:
                    yield Finding(backend.name, capability, False, f"{error}. {cure}".strip())
    except HostError as error:
        yield Finding(backend.name, "lab", False, str(error))


def _trial(rig: Rig, capability: str, case: Case) -> str:
    payload = built_in_payload(case.payload)
    setup = unlimited_setup(Subject(case, payload, None, None))
    if capability == "CPU quota and mask":
        device = NodeSetup(1, quota_for(0.1), mask_for([], rig.facts["machine"]))
        setup = replace(setup, nodes={"device": device, "peer": NodeSetup()})
    (observation,) = rig.observe([setup], 0.4)
    verify(observation)
    return ", ".join(f"by {method}" for method in observation.methods.values())
