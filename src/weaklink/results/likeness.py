"""Whether samples of two runs may be joined. The host and its calibration never count: the twin cancels them."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

from weaklink.cpu.profile import ProfileFile
from weaklink.errors import InputError
from weaklink.results.facts import Facts
from weaklink.scenario.case import Case
from weaklink.scenario.document import parse_document
from weaklink.scenario.validation import validate
from weaklink.tools.host_facts import HostFacts

_HOST_FACTS_THAT_COUNT = ("cpu", "core_type", "over_ssh", "backend")


def settings_fingerprint(cases: Sequence[Case], options: Sequence[float | None], payloads: Mapping[str, str]) -> str:
    """`options` are seconds, repeats, precision and min_mbit_s; `payloads` has the digest of each file."""
    digest = hashlib.sha256(json.dumps([[each and float(each) for each in options], sorted(payloads.items())]).encode())
    defaults = Case("").settings()
    for case in cases:  # defaults are left out, so that a release which adds a setting still gives the same
        given = sorted((name, value) for name, value in case.settings().items() if value != defaults[name])
        digest.update(json.dumps(given).encode())
    return digest.hexdigest()[:20]


def why_not_alike(first: Facts, second: Facts) -> str | None:
    """Returns what differs of the model, the settings and the profiles, as the end of a sentence."""
    if first.constants != second.constants:
        return "they are of releases of weaklink whose models of a CPU differ"
    if first.scenario.fingerprint != second.scenario.fingerprint:
        if first.scenario.fingerprint_is_old != second.scenario.fingerprint_is_old:
            return "an earlier release of weaklink began one, and did not keep what its payload or config held"
        return "they are of different scenarios; a setting, or a file that one names, has changed"
    if names := [
        *differing_profiles(first.profiles, second.profiles),
        *sorted(first.profiles.keys() ^ second.profiles.keys()),
    ]:
        return f"the profile {names[0]} has changed"
    return None


def is_same_build(first: Facts, second: Facts) -> bool:
    """Each host builds its own stock image, so those go by OpenVPN's version. A run with no lab yet has none."""
    if not (first.build and second.build):
        return first.build == second.build
    if first.build.fingerprint == second.build.fingerprint:
        return True
    if first.build.name or second.build.name or first.build.backend == second.build.backend == "netns":
        return False
    return len({first.tools.openvpn, second.tools.openvpn} - {None}) <= 1


def is_same_host(first: HostFacts, second: HostFacts) -> bool:
    """As far as their facts tell, which name no machine. Which of its cores were free does not count."""
    found = _differing(asdict(first), asdict(second))
    return all(name == "cores_used" for name, _, _ in found)


def differences(first: Facts, second: Facts) -> list[str]:
    """Returns, in words, what else than their settings could make two runs' figures differ."""
    lines = [
        f"The profile {name} differs between the two." for name in differing_profiles(first.profiles, second.profiles)
    ]
    if first.constants != second.constants and first.profiles and second.profiles:
        lines.append("weaklink's model of a CPU differs between the two.")
    for name, old, new in _differing(first.tools.versions, second.tools.versions):
        lines.append(f"The version of {name} differs: {old} against {new}.")
    for name, old, new in _differing(asdict(first.host), asdict(second.host)):
        if name in _HOST_FACTS_THAT_COUNT:
            lines.append(f"The host's {name} differs: {old} against {new}.")
    return lines


def _differing(ours: Mapping[str, object], theirs: Mapping[str, object]) -> Iterator[tuple[str, object, object]]:
    """Yields only what both know."""
    for name, value in ours.items():
        if None not in (value, theirs.get(name)) and value != theirs[name]:
            yield name, value, theirs[name]


def differing_profiles(first: Mapping[str, str], second: Mapping[str, str]) -> list[str]:
    """Returns the names of those that both have, and whose figures differ."""
    texts = _differing(first, second)
    return [name for name, ours, theirs in texts if _substance(str(ours)) != _substance(str(theirs))]


def _substance(text: str) -> object:
    try:
        return validate(ProfileFile, parse_document(text, "a stored profile")).substance()
    except InputError:
        return text
