"""Reads a config in any of its forms, and writes the scenario that it amounts to."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from weaklink.configs import offload
from weaklink.configs.comparison import MOST_QUIET_VERB
from weaklink.configs.config import Config
from weaklink.configs.directives import KNOWN, TAKEN, WHY_LEFT_OUT
from weaklink.configs.document import Document, read_document
from weaklink.configs.effect import Effect
from weaklink.configs.grammar import Directive, Instance, pushed
from weaklink.configs.includes import gather
from weaklink.configs.kinds import Form
from weaklink.errors import InputError, Unreadable, printable, quoted, suggestion
from weaklink.scenario.case import shown

_MOST_NAMED = 30  # ignored lines, for each reason
_UNKNOWN = "weaklink does not know these lines"


def scenario_heading(config: Config, cpus: Sequence[str]) -> str:
    def text(value: str) -> str:
        return value if value.replace("-", "").isalnum() else json.dumps(value, ensure_ascii=False)

    lines = [f"description: {text(printable(f'{config.name}, as OpenVPN 2.6 would run it'))}"]
    lines.append(f"cpu: {text(cpus[0])}" if len(cpus) == 1 else f"cpu: [{', '.join(map(text, cpus))}]")
    return "\n".join(lines)


def scenario_text(config: Config, cpus: Sequence[str]) -> str:
    lines = [scenario_heading(config, cpus)]
    lines += [f"{name}: {shown(value)}" for name, value in config.settings.items()]
    lines += [""] * bool(config.notes) + [f"# {printable(note)}" for note in config.notes]
    lines += ["", *(f"# {printable(line)}" for line in offload.in_words(config.offload_blockers, config.effect))]
    lines += ["", "# Ignored:"] * bool(config.ignored)
    lines += [f"# - {printable(', '.join(names))}: {reason}" for reason, names in config.ignored.items()]
    return "\n".join(lines) + "\n"


def load_config(path: Path, instance: str | None = None) -> Config:
    return complete(config_of(read_document(path), instance))


def complete(config: Config) -> Config:
    """Returns it, unless an include that was not read leaves its settings unknown."""
    if config.gathered.missing:
        raise Unreadable(config.gathered.missing[0])
    return config


def config_of(document: Document, name: str | None = None) -> Config:
    """Returns what one instance amounts to, as far as its includes are found. By default it is the first enabled."""
    instance, notes = _chosen(document, name)
    gathered = gather(document, instance.directives)
    effect = Effect(gathered.directives, str(document.path), is_whole=not gathered.missing)
    settings = effect.settings()
    notes += [
        *instance.notes,
        *(f"{each}." for each in gathered.notes),
        *effect.notes,
        *(f"Warning: {each}." for each in gathered.warnings),
    ]
    blockers = offload.blockers(gathered.directives, effect)
    return Config(settings, notes, _ignored(gathered.directives), blockers, document, instance, gathered, effect)


def every_instance(config: Config) -> Iterator[Config]:
    """Yields it, and those of its file's other instances that can be read."""
    yield config
    for other in (each for each in config.document.contents.instances if each is not config.instance):
        with suppress(InputError):
            yield config_of(config.document, other.name)


def _chosen(document: Document, name: str | None) -> tuple[Instance, list[str]]:
    """Returns an instance, with a note on the choice if there was one."""
    instances = {each.name: each for each in document.contents.instances}
    if name and document.form not in (Form.UCI, Form.START_COMMAND):
        raise InputError(f"{document.path}: --instance is for OpenWrt's UCI files, and this is not one. Leave it out.")
    if name and name not in instances:
        raise InputError(f"{document.path}: there is no instance {quoted(name)}. {suggestion(name, instances)}")
    if name:
        return instances[name], []
    enabled = [each for each in instances.values() if each.is_enabled]
    chosen = min(enabled or instances.values(), key=lambda each: any(line.name == "config" for line in each.directives))
    if not (others := [other for other in instances if other != chosen.name]):
        return chosen, []
    state = "enabled" if enabled else "the first with settings, as none is enabled"
    return chosen, [
        f"This is the instance {chosen.name} ({state}). `import --instance` also takes: {', '.join(others[:8])}."
    ]


def _ignored(directives: Sequence[Directive]) -> dict[str, list[str]]:
    ignored: dict[str, dict[str, None]] = {}
    for each in directives:
        if each.name not in TAKEN and each.name != "config":
            place = f"{each.file}:{each.line}" if each.file else f"line {each.line}"
            ignored.setdefault(_why_ignored(each), {})[printable_name(each) or place] = None
    return {why: [*list(names)[:_MOST_NAMED], *["..."] * (len(names) > _MOST_NAMED)] for why, names in ignored.items()}


def printable_name(directive: Directive) -> str:
    return f"{directive.name} {pushed(directive)}".strip() if directive.name in KNOWN else ""


def _logs_every_packet(directive: Directive) -> bool:
    level = re.match(r"\d{1,9}", directive.first, re.ASCII)
    return directive.name == "verb" and bool(level and int(level[0]) > MOST_QUIET_VERB)


def _why_ignored(directive: Directive) -> str:
    if _logs_every_packet(directive):
        return f"above {MOST_QUIET_VERB} it logs every packet, which slows a tunnel; the lab cannot try that"
    return WHY_LEFT_OUT.get(pushed(directive)) or WHY_LEFT_OUT.get(directive.name, _UNKNOWN)
