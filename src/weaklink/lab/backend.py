"""What the two backends have in common. Each makes slots, limits them, and removes them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from weaklink.emulation.layout import NETWORK_HOSTS, TWIN_LANE, core_slot
from weaklink.lab.slot import Slot
from weaklink.scenario.case import NODES
from weaklink.tools.host_facts import HostFacts
from weaklink.tools.kernel import Quota
from weaklink.tools.topology import Cores

# A lab sees its own folder at both of these, since Ubuntu's AppArmor profile lets OpenVPN read and log nowhere else.
OPENVPN_FOLDERS = ("/etc/openvpn", "/var/log/openvpn")
SYSCTLS = {
    "net.ipv4.ip_forward": "1",
    "net.ipv4.conf.all.rp_filter": "0",
    "net.ipv4.conf.default.rp_filter": "0",
    "net.ipv4.conf.all.arp_ignore": "1",
    "net.ipv4.tcp_no_metrics_save": "1",
    "net.ipv4.tcp_reordering": "300",  # counts only without SACK, which is under quotas; a bond needs it
    # Overload leaves many datagrams incomplete. At the usual 4 MB, those would soon shut all others out.
    "net.ipv4.ipfrag_high_thresh": "134217728",
    "net.ipv4.ipfrag_time": "10",
    # Under overload, the queues of a bond put the fragments of one datagram far more than the usual 64 apart.
    "net.ipv4.ipfrag_max_dist": "16384",
    "net.ipv4.tcp_rmem": "4096 1048576 134217728",
    "net.ipv4.tcp_wmem": "4096 16384 134217728",
}


@dataclass(frozen=True)
class LabSpec:
    run: str  # the label on everything that the lab is made of
    number: int
    host_cores: tuple[int, ...]
    emulated_cores: Mapping[str, int]  # by node
    build: str | None = None  # the OpenVPN under test: a program (netns) or an image (Docker)
    base_build: str | None = None  # a gate's other one, which runs in the twin's lane

    @property
    def name(self) -> str:
        return f"weaklink-{self.run}-{self.number}"

    def slots(self) -> dict[str, str]:
        """Each slot, and the slot whose network namespace it uses."""
        cores = {core_slot(host, index): host for host, count in self._core_counts().items() for index in range(count)}
        return {name: name for name in ("hub", *NETWORK_HOSTS)} | cores

    def build_in(self, slot: str) -> str | None:
        """Only the emulated cores have a build other than the stock one."""
        if self.slots()[slot] == slot:
            return None
        return self.base_build if slot.startswith(TWIN_LANE) else self.build

    def _core_counts(self) -> dict[str, int]:
        return {**self.emulated_cores, **{TWIN_LANE + node: int(bool(self.base_build)) for node in NODES}}


class Backend(ABC):
    name: str

    @abstractmethod
    def prepare(self, build: str | None) -> str:
        """Make ready to start labs, or raise HostError with the cure. Returns a fingerprint of the build."""

    def facts(self) -> HostFacts:
        """Returns what a stored run says of this backend."""
        return HostFacts(backend=self.name)

    @abstractmethod
    def stock_version(self) -> str:
        """Returns what the stock OpenVPN prints for --version, with no lab."""

    def machine_mark(self) -> str:
        """Keeps the locks on another machine's cores apart from this one's."""
        return ""

    @abstractmethod
    def host_cores(self) -> Cores: ...

    @abstractmethod
    def start(self, spec: LabSpec) -> Iterator[tuple[str, Slot]]:
        """Each slot as it is made. If this fails, `remove` still has work to do."""

    def folders(self, spec: LabSpec) -> tuple[str, str]:
        """The paths by which slots reach their shared folder in memory: for files, and for logs."""
        return OPENVPN_FOLDERS

    def program(self, build: str | None) -> str:
        """What starts it, in a slot that has it."""
        return "openvpn"

    @abstractmethod
    def limit(self, spec: LabSpec, quotas: Mapping[str, Quota | None]) -> None:
        """By slots' handles; None lifts a quota."""

    def give_way(self, spec: LabSpec, handles: Sequence[str], *, unlimited: bool) -> None:  # noqa: B027
        """Keeps slots that will fill their cores from starving whatever steers them."""

    @abstractmethod
    def remove(self, spec: LabSpec) -> None: ...

    @abstractmethod
    def clean(self) -> list[str]:
        """Remove what dead runs left, and name their labels."""
