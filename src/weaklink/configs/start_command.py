"""Options as a command line gives them, from a start script or from `ps`. Each command is an instance."""

import re
from collections.abc import Iterator, Sequence

from weaklink.configs.grammar import Contents, Directive, Instance, directive_of
from weaklink.configs.shell_words import Word, statements

_PROGRAM = re.compile(r"(.*[/=])?(openvpn|vpn(client|server)\d?)[\d.-]*(\.exe)?")  # Asus and Tomato rename it
_REDIRECTION = re.compile(r"&|[\d&]?>.*")
_NEXT_COMMAND = (";", "&&", "||", "|")


def start_command_contents(text: str, source: str) -> Contents:
    commands: list[list[Directive]] = []
    surroundings: list[Directive] = []
    for words in statements(text, source):
        if words[0].text.startswith("```"):
            continue
        end = next((index for index, word in enumerate(words) if word.text in _NEXT_COMMAND), len(words))
        first = next((index for index, word in enumerate(words[:end]) if word.text.startswith("--")), end)
        is_started_here = first < end and any(_PROGRAM.fullmatch(word.text) for word in words[:first])
        if first and not is_started_here:
            surroundings += _as_it_stands(words)
            continue
        if is_started_here or not commands:
            commands.append([])
        commands[-1] += _directives(words[first:end])
        # Such as `nice`, or a variable that changes what OpenSSL does. The columns of `ps` begin with digits.
        wrapping = [word for word in words[:first] if not (_PROGRAM.fullmatch(word.text) or word.text[:1].isdigit())]
        surroundings += _as_it_stands([*wrapping, *words[end:]])
    return Contents([Instance(str(number), each) for number, each in enumerate(commands or [[]], 1)], surroundings)


def _as_it_stands(words: Sequence[Word]) -> list[Directive]:
    return [Directive("", tuple(word.text for word in words), words[0].line)] if words else []


def _directives(words: Sequence[Word]) -> Iterator[Directive]:
    starts = [index for index, word in enumerate(words) if word.text.startswith("--")]
    for start, end in zip(starts, [*starts[1:], len(words)], strict=True):
        name, *arguments = (word.text for word in words[start:end])
        last = next((index for index, each in enumerate(arguments) if _REDIRECTION.fullmatch(each)), None)
        if name == "--push":  # `ps` shows no quotes
            yield Directive("push", (" ".join(arguments[:last]),), words[start].line)
        else:
            yield directive_of([name, *arguments[:last]], words[start].line)
