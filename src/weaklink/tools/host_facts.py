"""What a run says of where it was measured, and with what. Nothing here names the host or its user."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Build:
    """The OpenVPN under test."""

    name: str | None  # a program or an image; None for the stock one
    fingerprint: str  # of the program on netns, and of the whole image on Docker
    backend: str


@dataclass(frozen=True)
class HostFacts:
    machine: str | None = None  # as `uname -m` prints it
    kernel: str | None = None
    cpu: str | None = None
    cgroups: str | None = None
    core_type: str | None = None  # only where the CPU has several
    engine: str | None = None
    backend: str | None = None
    over_ssh: bool = False
    cores: int | None = None
    cores_used: Sequence[int] = ()


@dataclass(frozen=True)
class Tools:
    openvpn: str | None = None
    crypto_library: str | None = None
    iperf3: str | None = None
    libraries: str | None = None  # that a model's operations were timed with
    weaklink: str | None = None
    has_offload: bool | None = None  # whether this OpenVPN was built with DCO; older runs do not say

    @property
    def versions(self) -> dict[str, object]:
        return {name: version for name, version in vars(self).items() if name != "has_offload"}


@dataclass(frozen=True)
class Methods:
    """How this host's kernel did what a case asked for, where there are several ways."""

    bond: str | None = None  # kernel or nftables
    delay: str | None = None  # netem or wirefilter
    loss: str | None = None  # netem or nftables
    sack: str | None = None  # set where it could not be turned off under a quota
