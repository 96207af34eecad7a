"""Reads a config in any of its forms, and writes the scenario that it amounts to."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from weaklink.configs import offload
from weaklink.configs.directives import KNOWN, TAKEN, WHY_LEFT_OUT
from weaklink.configs.effect import Effect, pushed
from weaklink.configs.grammar import Directive, native_directives
from weaklink.configs.kinds import Form, form_of
from weaklink.configs.network_manager import network_manager_directives
from weaklink.configs.uci import uci_directives
from weaklink.errors import InputError, printable
from weaklink.files import read_text
from weaklink.scenario.case import shown
from weaklink.scenario.load import Config

_MOST_NAMED = 30  # ignored lines, for each reason
_UNKNOWN = "weaklink does not know these lines"
_MOST_QUIET_VERB = 4  # above it, OpenVPN logs every packet


def scenario_text(config: Config, cpus: Sequence[str]) -> str:
    def text(value: str) -> str:
        return value if value.replace("-", "").isalnum() else json.dumps(value, ensure_ascii=False)

    lines = [f"description: {text(printable(f'{config.name}, as OpenVPN 2.6 would run it'))}"]
    lines.append(f"cpu: {text(cpus[0])}" if len(cpus) == 1 else f"cpu: [{', '.join(map(text, cpus))}]")
    lines += [f"{name}: {shown(value)}" for name, value in config.settings.items()]
    lines += [""] * bool(config.notes) + [f"# {printable(note)}" for note in config.notes]
    lines += ["", *(f"# {line}" for line in offload.in_words(config.offload_blockers))]
    lines += ["", "# Ignored:"] * bool(config.ignored)
    lines += [f"# - {', '.join(names)}: {reason}" for reason, names in config.ignored.items()]
    return "\n".join(lines) + "\n"


def load_config(path: Path, instance: str | None = None) -> Config:
    return parse_config(read_text(path), path, instance)


def parse_directives(text: str, source: str, instance: str | None) -> tuple[list[Directive], list[str]]:
    """With notes on any choice that was made."""
    form = form_of(text, source)
    if form is Form.UCI:
        return uci_directives(text, source, instance)
    if instance:
        raise InputError(f"{source}: --instance is for OpenWrt's UCI files, and this is not one. Leave it out.")
    return list((native_directives if form is Form.NATIVE else network_manager_directives)(text, source)), []


def directives_of(config: Config) -> list[Directive]:
    return parse_directives(config.text, config.name, config.instance)[0]


def parse_config(text: str, path: Path, instance: str | None = None) -> Config:
    directives, notes = parse_directives(text, str(path), instance)
    effect = Effect(directives, str(path))
    settings = effect.settings()
    ignored: dict[str, dict[str, None]] = {}
    for each in directives:
        if each.name not in TAKEN:
            ignored.setdefault(_why_ignored(each), {})[printable_name(each) or f"line {each.line}"] = None
    named = {why: [*list(names)[:_MOST_NAMED], *["..."] * (len(names) > _MOST_NAMED)] for why, names in ignored.items()}
    blockers = offload.blockers(directives, effect)
    return Config(path, effect.side, settings, notes + effect.notes, named, blockers, text, instance)


def printable_name(directive: Directive) -> str:
    return f"{directive.name} {pushed(directive)}".strip() if directive.name in KNOWN else ""


def logs_every_packet(directive: Directive) -> bool:
    level = re.match(r"\d{1,9}", directive.first, re.ASCII)
    return directive.name == "verb" and bool(level and int(level[0]) > _MOST_QUIET_VERB)


def _why_ignored(directive: Directive) -> str:
    if logs_every_packet(directive):
        return f"above {_MOST_QUIET_VERB} it logs every packet, which slows a tunnel; the lab cannot try that"
    return WHY_LEFT_OUT.get(pushed(directive)) or WHY_LEFT_OUT.get(directive.name, _UNKNOWN)
