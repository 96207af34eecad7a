"""Compares two protocol descriptions, under a class model or a CPU profile."""

from collections.abc import Iterator, Sequence

from weaklink.cpu.curve import cost_at
from weaklink.cpu.model import Cpu
from weaklink.cpu.signatures import signature_cost
from weaklink.errors import InputError
from weaklink.results.class_model import ClassModel
from weaklink.timing.classes import PRIVATE, PUBLIC
from weaklink.timing.comparison import ProtocolComparison, ProtocolCost
from weaklink.timing.protocol import Operation, Protocol

_RSA_PADDING_BYTES = 11  # PKCS #1 v1.5
_MOST_WARNINGS = 10
_PROFILE_SIZES = (16, 16384)  # what `openssl speed` covers


def under_class_model(protocols: Sequence[Protocol], model: ClassModel, name: str) -> ProtocolComparison:
    costs = [protocol.cost(model) for protocol in protocols]
    if min(costs) <= 0:
        raise InputError(f"{name} gives these sizes a cost of 0 or less. Stay within the sizes that it fitted.")
    operations = [each for protocol in protocols for each in protocol.operations]
    warnings = list(_outside(operations, model.sizes))
    if any(len({each.algorithm for each in operations if each.kind == kind} - {None}) > 1 for kind in model.curves):
        warnings.append("A class model gives all algorithms of a class one cost. To tell them apart, use --cpu.")
    entries = [ProtocolCost(each.name, cost) for each, cost in zip(protocols, costs, strict=True)]
    return ProtocolComparison(entries, costs[0] / costs[1], model.unit, warnings, model=name)


def under_profile(protocols: Sequence[Protocol], cpu: Cpu, clients: int) -> ProtocolComparison:
    entries: list[ProtocolCost] = []
    doubts: dict[str, None] = {}
    for protocol in protocols:
        priced = [(each, *_seconds(each, cpu)) for each in protocol.operations]
        doubts |= {f"The cost of {each.algorithm} is an estimate: {doubt}.": None for each, _, doubt in priced if doubt}
        on_server = sum(seconds * each.times for each, seconds, _ in priced if each.by != "client")
        is_handshake = on_server and any(each.kind in (PUBLIC, PRIVATE) for each in protocol.operations)
        entries.append(
            ProtocolCost(
                name=protocol.name,
                cost=1000 * sum(seconds * each.count for each, seconds, _ in priced),
                server_ms=1000 * on_server,
                handshakes_s=1 / on_server if is_handshake else None,
                reconnect_seconds=clients * on_server if is_handshake else None,
                evidence="estimated" if any(doubt for *_, doubt in priced) else "derived",
            )
        )
    sized = [each for protocol in protocols for each in protocol.operations if each.kind not in (PUBLIC, PRIVATE)]
    warnings = [*_outside(sized, _PROFILE_SIZES), *doubts]
    return ProtocolComparison(entries, entries[0].cost / entries[1].cost, "ms", warnings, cpu=cpu.name, clients=clients)


def _seconds(operation: Operation, cpu: Cpu) -> tuple[float, str]:
    """With the reason why it is an estimate."""
    if not (algorithm := operation.algorithm):
        raise InputError(f"{operation.place}: a CPU profile needs the algorithm. Add one, or leave out --cpu.")
    if operation.kind not in (PUBLIC, PRIVATE):
        return sum(cost_at(cpu.costs[algorithm], size) for size in operation.sizes) / 1e9, cpu.origin(algorithm)
    cost = signature_cost(cpu, algorithm)
    if operation.name == "key-agreement":  # making a key is like signing; deriving the secret, like verifying
        return cost.sign_seconds + cost.verify_seconds, cost.doubt or "key agreement is taken as a sign and a verify"
    blocks = (
        1
        if operation.name in ("sign", "verify")
        else -(-operation.size // (int(algorithm[4:]) // 8 - _RSA_PADDING_BYTES))
    )
    return blocks * (cost.sign_seconds if operation.kind == PRIVATE else cost.verify_seconds), cost.doubt


def _outside(operations: Sequence[Operation], sizes: tuple[int, int]) -> Iterator[str]:
    for each in [each for each in dict.fromkeys(operations) if not sizes[0] <= each.size <= sizes[1]][:_MOST_WARNINGS]:
        yield f"{each.place}: {each.size:,} bytes is outside the fitted sizes, {sizes[0]} to {sizes[1]:,}."
