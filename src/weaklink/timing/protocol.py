"""A protocol, described as messages that each take a list of cryptographic operations."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import ValidationInfo

from weaklink.errors import quoted, suggestion
from weaklink.files import find_file
from weaklink.resources import shipped
from weaklink.results.class_model import ClassModel
from weaklink.scenario import algorithms, values
from weaklink.scenario.document import load_document
from weaklink.scenario.validation import Strict, parsed_by, validate
from weaklink.timing.classes import DECRYPT, ENCRYPT, HASH, PRIVATE, PUBLIC

CLASS_OF = {
    "encrypt": ENCRYPT,
    "decrypt": DECRYPT,
    "hash": HASH,
    "hmac": HASH,
    "public-encrypt": PUBLIC,
    "verify": PUBLIC,
    "private-decrypt": PRIVATE,
    "sign": PRIVATE,
    "key-agreement": PRIVATE,
}
_HMAC_OUTER_BYTES = 96  # the key's block and the inner digest
PROTOCOLS = Path(__file__).with_name("protocols")


@dataclass(frozen=True)
class Operation:
    name: str
    size: int
    algorithm: str | None = None
    by: str = "server"
    times: int = 1
    place: str = ""

    @property
    def kind(self) -> str:
        return CLASS_OF[self.name]

    @property
    def sizes(self) -> tuple[int, ...]:
        """Of each call of the primitive."""
        return (self.size, _HMAC_OUTER_BYTES) if self.name == "hmac" else (self.size,)

    @property
    def count(self) -> int:
        return self.times * (2 if self.by == "both" else 1)


@dataclass(frozen=True)
class Protocol:
    name: str
    operations: tuple[Operation, ...]
    description: str = ""

    def cost(self, model: ClassModel) -> float:
        """In the model's unit, which only means something beside another protocol's."""
        return float(sum(each.count * model.curves[each.kind](size) for each in self.operations for size in each.sizes))


def load_protocol(name: str) -> Protocol:
    known = shipped(PROTOCOLS)
    path = find_file("protocol or file", name, known, Path(name), Path(f"{name}.yaml"), known.get(name.lower()))
    root = load_document(path)
    description, messages = validate(_ProtocolFile, root).description, root.child("messages")
    listed = messages.value.values() if isinstance(messages.value, dict) else messages.items()
    entries = [
        (validate(_OperationEntry, node), node.place)
        for message in listed
        for node in message.items()
        if node.value != ""
    ]
    if not entries:
        messages.fail("no message has an operation. Add one, like `- {operation: hash, bytes: 100}`.")
    operations = (
        Operation(each.operation, each.bytes, each.algorithm, each.by, each.times, place) for each, place in entries
    )
    return Protocol(path.stem, tuple(operations), description)


def _algorithm(typed: str, info: ValidationInfo) -> str:
    operation = info.data.get("operation", "hash")  # a bad operation is reported first
    family = {"sign": "", "verify": "", "key-agreement": "ECDSA"}.get(operation, "RSA")
    by_class = {ENCRYPT: algorithms.CIPHERS, DECRYPT: algorithms.CIPHERS, HASH: tuple(algorithms.DIGEST_BYTES)}
    known = by_class.get(CLASS_OF[operation], [each for each in algorithms.SIGNATURES if each.startswith(family)])
    try:
        spelt = typed.upper().replace("ECDH", "ECDSA") if family == "ECDSA" else typed
        return algorithms.parse_algorithm(spelt, [each for each in known if each != algorithms.NONE])
    except ValueError:
        known = [each.replace("ECDSA", "ECDH") if family == "ECDSA" else each for each in known]
        raise ValueError(f"{quoted(typed)} cannot {operation}. {suggestion(typed, known)}") from None


class _OperationEntry(Strict):
    operation: Annotated[str, parsed_by(values.one_of(*CLASS_OF))]
    bytes: Annotated[int, parsed_by(values.whole_number(1, 2**30, values.BYTE_UNITS))]
    algorithm: Annotated[str | None, parsed_by(str, _algorithm)] = None
    by: Annotated[str, parsed_by(values.one_of("server", "client", "both"))] = "server"
    times: Annotated[int, parsed_by(values.whole_number(1, 10**6))] = 1


class _ProtocolFile(Strict):
    description: str = ""
    messages: object  # a mapping or a list; each operation is checked by itself
