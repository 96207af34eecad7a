"""The instances of a gated config, and what is wrong with each by itself."""

from collections.abc import Iterator
from dataclasses import replace

from weaklink.answers.gate import objections
from weaklink.answers.gate.agenda import Heading
from weaklink.configs.config import Config, whole
from weaklink.configs.grammar import Instance
from weaklink.configs.reading import config_of
from weaklink.errors import InputError
from weaklink.reach import short_name
from weaklink.scenario.parts import Part


def of_site(heading: Heading, part: Part) -> Heading:
    """A site goes by its config's name."""
    return replace(heading, file=short_name(part.config.path), remark="") if part.is_site and part.config else heading


def of_instance(heading: Heading, instance: Instance, *configs: Config) -> Heading:
    has_several = any(len(config.document.contents.instances) > 1 for config in configs)
    return replace(heading, instance=instance.name) if has_several else heading


def with_instance(config: Config, instance: Instance) -> Config:
    return config if instance is config.instance else config_of(config.document, instance.name)


def read_or_object(heading: Heading, config: Config, instance: Instance) -> Config | None:
    try:
        return with_instance(config, instance)
    except InputError as error:
        heading.object([objections.untested(str(error).removesuffix("."))])
        return None


def running(heading: Heading, part: Part) -> Iterator[tuple[Heading, Config]]:
    """Yields the enabled instances, or else the one that stands for the file."""
    if config := whole(part.config):
        for instance in config.document.contents.instances:
            own = of_instance(heading, instance, config)
            if (instance.is_enabled or instance is config.instance) and (
                found := read_or_object(own, config, instance)
            ):
                yield own, found


def is_idle(earlier: Instance, config: Config, instance: Instance) -> bool:
    """Says whether it stays disabled, unchanged and incomplete, as OpenWrt's example `custom_config` does."""
    before, after = ([(line.name, line.arguments) for line in each.directives] for each in (earlier, instance))
    if earlier.is_enabled or instance.is_enabled or before != after or instance is config.instance:
        return False
    try:
        return bool(with_instance(config, instance).gathered.missing)
    except InputError:
        return True


def is_known(heading: Heading, before: Config | None, config: Config) -> bool:
    """Objects to missing includes and pasted characters. Returns whether there are settings to go on with."""
    for line in config.gathered.warnings:
        heading.warn(line)
    heading.agenda.assumptions |= dict.fromkeys(config.gathered.notes)
    if heading.object(objections.unknown_settings(before, config)):
        return False
    heading.object(objections.of_characters(before, config))
    return True


def is_known_with_no_config_before(heading: Heading, part: Part) -> bool:
    """Also objects to all that such a base leaves open."""
    known = []
    for own, config in running(heading, part):
        own.warn("The base has no OpenVPN config, so changed directives cannot be listed")
        known.append(is_known(own, None, config))
        own.object(objections.without_a_config_before(config))
        if part.config and config.settings != part.config.settings:
            own.object([objections.untested("the base has no such instance to compare it with")])
    return all(known)
