"""What a case's work costs on this host, put together from short runs of the stock OpenVPN at default settings.

It need only be near: it sizes the quotas, and the twin corrects for what it got wrong.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace

from weaklink.cpu.predict import Prediction
from weaklink.scenario.algorithms import is_aead

_BASE_CIPHER, _BASE_DIGEST = "AES-128-CBC", "SHA1"


@dataclass(frozen=True)
class HostCost:
    """CPU seconds per payload byte."""

    device: float
    peer: float
    traffic: float  # iperf3 on the LAN hosts, and whatever feeds it

    def of(self, node: str) -> float:
        return self.device if node == "device" else self.peer

    @property
    def total(self) -> float:
        return self.device + self.peer + self.traffic


def calibration_key(stock: Prediction) -> str:
    case = stock.case
    payload = stock.payload.digest[:12] if stock.payload.content else stock.payload.kind
    masks = (f"{name}:{'+'.join(sorted(node.instructions))}" for name, node in stock.nodes.items())
    tunnel = (case.cipher_and_digest, case.compression, payload, case.keying, case.role)
    traffic = (
        case.traffic,
        case.datagram_bytes,
        f"{case.tunnels} clients" if case.tunnels > 1 else None,
        f"{case.streams} streams" if case.streams > 1 else None,
        case.direction,
    )
    return " ".join(map(str, filter(None, (*tunnel, *traffic, case.dev, *masks))))


def stock_cases(prediction: Prediction) -> list[tuple[Prediction, float]]:
    """Those whose costs, weighted so, add up to this case's. Ciphers and digests add up too."""
    case = prediction.case
    weights: dict[tuple[str, str | None], float] = defaultdict(float)
    for cipher in case.ciphers if prediction.is_emulated else ():
        if is_aead(cipher):
            weights[cipher, None] += 1
        else:
            weights[cipher, _BASE_DIGEST] += 1
            weights[_BASE_CIPHER, case.auth] += 1
            weights[_BASE_CIPHER, _BASE_DIGEST] -= 1
    stocks = {
        prediction.stock.but(cipher=cipher, auth=auth, client_ciphers=None): each
        for (cipher, auth), each in weights.items()
    }
    return [
        (replace(prediction, case=stock, stock=stock), each / case.tunnels) for stock, each in stocks.items() if each
    ]


def host_cost(prediction: Prediction, calibrated: Mapping[str, HostCost]) -> HostCost:
    terms = [
        [(part * weight, part) for part in astuple(calibrated[calibration_key(stock)])]
        for stock, weight in stock_cases(prediction)
    ]
    # A noisy term that is taken away must not bring the sum near zero.
    return HostCost(
        *(max(sum(term for term, _ in part), min(cost for _, cost in part) / 2) for part in zip(*terms, strict=True))
    )
