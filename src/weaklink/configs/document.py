"""A config of any form, with nothing lost: written out again, it is the same file to the byte."""

import codecs
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from weaklink.configs.grammar import Contents, native_contents
from weaklink.configs.kinds import Form, form_of
from weaklink.configs.network_manager import network_manager_contents
from weaklink.configs.start_command import start_command_contents
from weaklink.configs.uci import uci_contents
from weaklink.files import decoded, plain, read_bytes

_READERS: dict[Form, Callable[[str, str], Contents]] = {
    Form.NATIVE: native_contents,
    Form.UCI: uci_contents,
    Form.NETWORK_MANAGER: network_manager_contents,
    Form.START_COMMAND: start_command_contents,
}
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_CURLY_QUOTED = re.compile(
    r""""[^"\n]*"|'[^'\n]*'"""
    r"""|(?<![^\s=])(?:[“”„«](?P<double>[^“”„«»"\n]*)[“”»"]|[‘’](?P<single>[^‘’'\n]*)[‘’'])"""
)


@dataclass(frozen=True)
class Document:
    path: Path
    lines: Sequence[str] = field(repr=False)  # as they were saved, each with its own line end
    encoding: str
    is_included: bool = False  # then it is in OpenVPN's own form, however little of that it shows

    def as_bytes(self) -> bytes:
        return "".join(self.lines).encode(self.encoding, "surrogateescape")

    @cached_property
    def text(self) -> str:
        """What its author meant, line for line: without what a web page or a word processor did to it."""
        readable = "".join(self.lines).encode(errors="replace").decode()
        return _CURLY_QUOTED.sub(_straightened, plain(readable))

    @cached_property
    def form(self) -> Form:
        return Form.NATIVE if self.is_included else form_of(self.text, str(self.path))

    @cached_property
    def contents(self) -> Contents:
        return _READERS[self.form](self.text, str(self.path))


def read_document(path: Path, *, is_included: bool = False) -> Document:
    return document_of(read_bytes(path), path, is_included=is_included)


def document_of(content: bytes, path: Path, *, is_included: bool = False) -> Document:
    encoding = decoded(content, path)[1]
    # These two would not give the same bytes back.
    if encoding == "utf-16":
        encoding = "utf-16-be" if content.startswith(codecs.BOM_UTF16_BE) else "utf-16-le"
    elif encoding == "utf-8-variants":
        encoding = "utf-8"
    return Document(path, tuple(_LINE.findall(content.decode(encoding, "surrogateescape"))), encoding, is_included)


def _straightened(quoted: re.Match[str]) -> str:
    if quoted["double"] is not None:
        return f'"{quoted["double"]}"'
    return quoted[0] if quoted["single"] is None else f"'{quoted['single']}'"
