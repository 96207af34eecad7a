"""Makes a profile file from what a user measured on their own box."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from weaklink.cpu.identify import entry_named_in
from weaklink.cpu.load import load_cpu, named_cpu, parse_cpu
from weaklink.cpu.model import Cpu
from weaklink.cpu.payload import built_in_payload
from weaklink.cpu.profile import TunnelSeries
from weaklink.cpu.ranges import real_box_range
from weaklink.errors import InputError, printable, quoted
from weaklink.files import read_text
from weaklink.scenario import values
from weaklink.scenario.algorithms import parse_pair
from weaklink.scenario.case import Case
from weaklink.scenario.cpu_names import catalogue_files, catalogue_name
from weaklink.scenario.marks import unambiguous
from weaklink.tools.box_facts import parse_box_facts
from weaklink.tools.openssl import parse_speeds
from weaklink.tools.probe import Probed, parse_probe
from weaklink.tools.speed_runs import Speeds, TimedAlgorithm
from weaklink.workflows.profile.hardware import Measured, Stated, hardware_of

_LEAST_BLOCK, _LEAST_LARGE_BLOCK = 64, 1024  # bytes; smaller ones time the call more than the cipher


@dataclass(frozen=True)
class ProfileRequest:
    speed_files: Sequence[Path]
    like: str | None
    tunnels: Sequence[str]  # CIPHER=MBIT
    wg_bench_mbit_s: float | None
    hardware: Stated


@dataclass(frozen=True)
class Forecast:
    """What the catalogue had predicted, beside what the box did. Its fields are those of the JSON output."""

    tunnel: str
    mbit_s: float
    predicted_mbit_s: float
    predicted_mbit_s_low: float
    predicted_mbit_s_high: float


def new_profile(name: str, path: Path, request: ProfileRequest) -> tuple[Cpu, list[str], list[Forecast]]:
    """The profile that would stand at `path`, and what was assumed in making it."""
    texts = {str(file): read_text(file) for file in request.speed_files}
    speeds, probed = parse_speeds(texts), Probed()
    for source, text in texts.items():
        probed = found if (found := parse_probe(text, source)).cores or found.tunnel_mbit_s else probed
    notes = list(speeds.notes)
    stated: dict[str, float] = {}
    for typed in request.tunnels:
        pair, rate = _stated_tunnel(typed, speeds, notes)
        if stated.setdefault(pair, rate) != rate:
            raise InputError(f"--tunnel {quoted(typed)}: {pair} is given twice. Keep one.")
    probed_tunnels = {parse_pair(pair): float(_rounded(rate)) for pair, rate in probed.tunnel_mbit_s.items()}
    tunnels = dict(TunnelSeries(source="", mbit_s=stated or probed_tunnels).cases(name))
    measured = Measured(speeds, parse_box_facts("\n".join(texts.values())), probed, tunnels, notes)

    entry = None if request.like else _catalogue_entry(name, request.hardware, measured)
    parent = named_cpu(request.like) if request.like else entry
    hardware = hardware_of(request.hardware, measured, parent, is_same_cpu=bool(entry))
    like: object = parent and (
        parent.name if parent.name in catalogue_files() else os.path.relpath(parent.path, path.parent)
    )
    if entry:
        hardware.pop("core", None)
        like = {"cpu": entry.name, "same_cpu": True}
    has_aes = hardware.get(
        "aes_instructions", "aes" in hardware.get("instructions", parent.instructions if parent else ())
    )
    document = _known(
        description=printable(", ".join([name, *measured.facts.models[:1]]))[:120],
        like=like,
        hardware=hardware or None,
        sources=_sources(list(texts), is_probed=bool(probed.cores), is_stated=bool(stated or request.wg_bench_mbit_s)),
        tunnels=list(_tunnel_groups(stated, probed_tunnels)) or None,
        wg_bench=request.wg_bench_mbit_s and {"source": "stated", "mbit_s": request.wg_bench_mbit_s},
        speeds=list(_speed_groups(speeds, has_aes=has_aes)) or None,
    )
    text = yaml.safe_dump(document, sort_keys=False, default_flow_style=None, allow_unicode=True, width=110)
    cpu = parse_cpu(name, text, path)
    notes += _doubts(cpu, speeds, has_tunnels=bool(tunnels))
    notes += _disagreements(cpu, is_all_probed=bool(probed.cores) and len(texts) == 1 and not stated)
    cpu = replace(cpu, text="".join(f"# {printable(note)}\n" for note in notes) + text)
    return cpu, notes, list(_forecasts(cpu, tunnels))


def _catalogue_entry(name: str, stated: Stated, measured: Measured) -> Cpu | None:
    """By the paste, or else by the profile's name. A core that is known to be another rules it out."""
    by_name = catalogue_name(name) or catalogue_name(name.lower().removeprefix("my").lstrip("-_"))
    entry = entry_named_in(measured.facts.models) or (load_cpu(by_name) if by_name else None)
    if not entry or (stated.core or measured.core or entry.core) != entry.core:
        return None
    measured.notes.append(
        f"It starts from the catalogue's {entry.title}. If that is not its CPU, give --core or --like."
    )
    return entry


def _sources(files: Sequence[str], *, is_probed: bool, is_stated: bool) -> dict[str, dict[str, str]]:
    names = printable(", ".join(Path(file).name for file in files))
    credits = {
        "own": files and (f"weaklink's probe, in {names}" if is_probed else f"A paste of openssl speed, in {names}"),
        "stated": is_stated and "Stated on the command line",
    }
    return {name: {"credit": str(credit)} for name, credit in credits.items() if credit}


def _doubts(cpu: Cpu, speeds: Speeds, *, has_tunnels: bool) -> Iterator[str]:
    if offloaded := [each.name for each in speeds.bytes_s if speeds.through_engine(each)]:
        yield (
            f"Small blocks of {offloaded[0]} are so slow that a crypto engine must have run it. "
            "OpenVPN gets that speed only if it uses the engine too."
        )
    if cpu.is_guess:
        yield (
            "Which CPU is it? AES in hardware says nothing of what a packet costs, so any tunnel's rate is a guess. "
            "Give --core or --mhz, --like for a CPU of the catalogue, or --tunnel."
        )
    elif not has_tunnels:
        yield (
            "No tunnel was timed, so the cost of a packet is an estimate. "
            "Add --tunnel CIPHER=MBIT, or run `weaklink profile probe` on the box as root."
        )


def _disagreements(cpu: Cpu, *, is_all_probed: bool) -> Iterator[str]:
    """A probe's figures share one unit and one library, so only when each was taken can part them."""
    yield from (misfit.finding if is_all_probed else misfit.message for misfit in cpu.misfits)
    if is_all_probed and cpu.misfits:
        yield "Those count as estimates. The box was probably busy or throttled meanwhile. Probe it when idle."


def _forecasts(cpu: Cpu, tunnels: Mapping[Case, float]) -> Iterator[Forecast]:
    """None where the core was itself guessed from the box's figures."""
    before = replace(cpu, file=cpu.file.model_copy(update={"tunnels": [], "speeds": [], "wg_bench": []}))
    for case, rate in tunnels.items() if cpu.parent or not {"core", "mhz"} & set(cpu.file.hardware.assumed) else ():
        predicted = 8e-6 / before.seconds_per_byte(case, built_in_payload(case.payload), case.direction)
        yield Forecast(case.cipher_and_digest, rate, predicted, *real_box_range(predicted, "estimated"))


def _known(**facts: Any) -> dict[str, Any]:
    return {name: value for name, value in facts.items() if value is not None}


def _rounded(value: float) -> float:
    return round(value) if value >= 1000 else float(f"{value:.4g}")


def _stated_tunnel(typed: str, speeds: Speeds, notes: list[str]) -> tuple[str, float]:
    named, equals, rate = typed.partition("=")
    try:
        if not equals:
            raise ValueError("write it as CIPHER=MBIT, like AES-256-GCM=85.")
        pair, mbit_s = parse_pair(named, "SHA256"), unambiguous(partial(values.mbit_s, bare_number=True), rate)
    except ValueError as error:
        raise InputError(f"--tunnel {quoted(typed)}: {error}") from None
    if "/" in pair and "/" not in named:
        notes.append(f"--tunnel is taken to mean {pair}. For another digest, write it like {named.strip()}/SHA1.")
    timed = [rates for name in pair.split("/") if (rates := speeds.bytes_s.get(TimedAlgorithm(name)))]
    if timed and mbit_s >= (ceiling := 8e-6 / sum(1 / max(rates.values()) for rates in timed)):
        raise InputError(
            f"--tunnel {quoted(typed)}: by openssl speed, {pair} alone manages only {ceiling:.0f} Mbit/s on this box. "
            "Check which cipher the tunnel negotiated, and that compression was off."
        )
    return pair, mbit_s


def _tunnel_groups(stated: Mapping[str, float], probed: Mapping[str, float]) -> Iterator[dict[str, Any]]:
    if stated:
        yield {"source": "stated", "mbit_s": stated}
    if probed:  # beside a real tunnel, the probe's would only pull the fit away from it
        group = {"source": "own", "note": "the probe's tunnel inside the box", "use": "context" if stated else "fit"}
        yield group | {"mbit_s": probed}


def _speed_groups(speeds: Speeds, *, has_aes: bool) -> Iterator[dict[str, Any]]:
    groups: dict[tuple[bool, bool, bool], dict[str, dict[int, float]]] = {}
    through_evp = {each.name for each in speeds.bytes_s if not each.without_aes_instructions}
    for primitive, rates in speeds.bytes_s.items():
        if primitive.without_aes_instructions and primitive.name in through_evp and not has_aes:
            continue  # both ran in software, and OpenVPN goes through -evp
        # What small GCM blocks include changed between releases, and the old AES code changes method at 512 bytes.
        large_only = primitive.name.endswith("GCM") or primitive.without_aes_instructions
        usable = {
            size: rate for size, rate in rates.items() if size >= (_LEAST_LARGE_BLOCK if large_only else _LEAST_BLOCK)
        } or rates
        group = groups.setdefault(
            (primitive.without_aes_instructions, primitive.vague, speeds.through_engine(primitive)), {}
        )
        group[primitive.name] = {size: _rounded(rate / 1000) for size, rate in usable.items()}
    for (without_aes, vague, engine), kb_s in groups.items():
        doubt = "pasted without its header, so it may be the sum of several cores" if vague else None
        doubt = "timed through a crypto engine" if engine else doubt
        mode = False if without_aes else None
        yield _known(source="own", aes_instructions=mode, engine=engine or None, borrowed=doubt, kb_s=kb_s)
    if signatures := speeds.signs_and_verifies_s:
        yield {
            "source": "own",
            "signs_and_verifies_s": {name: list(map(_rounded, signatures[name])) for name in signatures},
        }
