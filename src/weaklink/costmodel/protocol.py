"""A protocol, described as messages that each take a list of cryptographic operations."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from weaklink.costmodel.classes import DECRYPT, ENCRYPT, HASH, PRIVATE, PUBLIC, ClassModel
from weaklink.errors import InputError, quoted, suggestion
from weaklink.resources import shipped
from weaklink.scenario import algorithms, values
from weaklink.scenario.document import Node, load_document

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
_KEYS = ("operation", "bytes", "algorithm", "by", "times")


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
        return sum(each.count * model.curves[each.kind](size) for each in self.operations for size in each.sizes)


def load_protocol(name: str) -> Protocol:
    known = shipped("protocols")
    candidates = (Path(name), Path(f"{name}.yaml"), known.get(name.lower()))
    if not (path := next((each for each in candidates if each and len(name) < 250 and each.is_file()), None)):
        raise InputError(f"There is no protocol or file {quoted(name)}. {suggestion(name, known)}")
    root = load_document(path)
    entries = _entries(root, "A protocol", ("description", "messages"), required=("messages",))
    messages = entries["messages"].value
    listed = messages.values() if isinstance(messages, dict) else entries["messages"].items()
    operations = tuple(_operation(node) for message in listed for node in message.items() if node.value != "")
    if not operations:
        entries["messages"].fail("no message has an operation. Add one, like `- {operation: hash, bytes: 100}`.")
    return Protocol(
        path.stem, operations, entries["description"].text("description") if "description" in entries else ""
    )


def _entries(node: Node, what: str, known: tuple[str, ...], required: tuple[str, ...]) -> dict[str, Node]:
    entries: dict[str, Node] = {}
    for typed, value in node.mapping(what).items():
        key = {"op": "operation", "size": "bytes"}.get(typed.lower(), typed.lower())
        if key not in known:
            value.fail(f"{quoted(typed)} is not a key here. {suggestion(key, known)}")
        if key in entries:
            value.fail(f"{key} is repeated. Keep one.")
        entries[key] = value
    for key in required:
        if key not in entries:
            node.fail(f"{key} is required here. Add it.")
    return entries


def _operation(node: Node) -> Operation:
    entries = _entries(node, "An operation", _KEYS, required=("operation", "bytes"))
    parsers: dict[str, Callable[[str], object]] = {
        "operation": values.one_of(*CLASS_OF),
        "bytes": values.whole_number(1, 2**30, values.BYTE_UNITS),
        "by": values.one_of("server", "client", "both"),
        "times": values.whole_number(1, 10**6),
        "algorithm": lambda typed: _algorithm(typed, str(found["operation"])),
    }
    found: dict[str, object] = {"by": "server", "times": 1}
    for key in (key for key in _KEYS if key in entries):
        try:
            found[key] = parsers[key](entries[key].text(key))
        except ValueError as error:
            entries[key].fail(f"{key} {error}")
    name, size, by, times = (str(found[key]) for key in ("operation", "bytes", "by", "times"))
    return Operation(name, int(size), str(found.get("algorithm", "")) or None, by, int(times), node.place)


def _algorithm(typed: str, operation: str) -> str:
    known: tuple[str, ...]
    if CLASS_OF[operation] in (ENCRYPT, DECRYPT):
        name, known = algorithms.find_cipher(typed), algorithms.CIPHERS
    elif CLASS_OF[operation] == HASH:
        name, known = algorithms.find_digest(typed), tuple(algorithms.DIGEST_BYTES)
    else:
        family = {"sign": "", "verify": "", "key-agreement": "ECDSA"}.get(operation, "RSA")
        name = algorithms.find_signature(typed.upper().replace("ECDH", "ECDSA") if family == "ECDSA" else typed)
        known = tuple(each for each in algorithms.SIGNATURES if each.startswith(family))
    if name and name != algorithms.NONE and name in known:
        return name
    spelt = [each.replace("ECDSA", "ECDH") if operation == "key-agreement" else each for each in known]
    raise ValueError(f"{quoted(typed)} cannot {operation}. {suggestion(typed, spelt)}")
