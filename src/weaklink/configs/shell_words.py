"""Splits text as a shell does, which is also UCI's way. It takes one pass, and errors never quote the text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from weaklink.errors import InputError

_QUOTED = re.compile(r"""'[^']*'|"[^"\\]*(?:\\.[^"\\]*)*"|\\(?![ \t]*\n).""", re.DOTALL)
_TOKEN = re.compile(
    rf"""#[^\n]*|\\[ \t]*\n|\n|(?P<word>(?:{_QUOTED.pattern}|[^\s'"\\#]+)+)|(?P<open>['"])""", re.DOTALL
)
_NEXT_UCI_STATEMENT = re.compile(r"\n[ \t]*(?:(?:option|list|config) |[\w-]+\.[\w@\[\]-]+\.\w+=)")  # within a quote


class Word(NamedTuple):
    text: str
    line: int


def statements(text: str, source: str) -> Iterator[list[Word]]:
    """Yields the words of each. One runs on over several lines within quotes, or after a backslash."""
    words: list[Word] = []
    number = 1
    for token in _TOKEN.finditer(text + "\n\n"):
        if token["open"] or _NEXT_UCI_STATEMENT.search(token["word"] or ""):
            raise InputError(f"{source}:{number}: a quote is not closed. Close it.")
        if token["word"]:
            words.append(Word(_QUOTED.sub(_unquoted, token["word"]).replace("\n", " "), number))
        elif token[0] == "\n" and words:
            yield words
            words = []
        number += token[0].count("\n")


def _unquoted(part: re.Match[str]) -> str:
    text = part[0]
    if text[0] == "\\":
        return text[1:]
    return text[1:-1] if text[0] == "'" else re.sub(r'\\(["\\])', r"\1", text[1:-1])
