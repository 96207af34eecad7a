"""Random legal cases, each beside variants of itself that must compare in a known way."""

import os
import random
from collections import Counter
from collections.abc import Iterator, Mapping

from benchmarks.harness import Bench, Finding, at_most
from weaklink.report.table import number
from weaklink.results.result import Result
from weaklink.results.store import read_run
from weaklink.scenario.case import Case, Value, label, sender
from weaklink.scenario.feasibility import why_impossible
from weaklink.streams import say

_SEED, _CASES = int(os.environ.get("SEED", 1)), int(os.environ.get("CASES", 12))
_SLACK = 1.05  # beyond the ratio's 99% interval
_LINK_SLACK = 1.01
_CHANCE_OF_EACH = 0.22
_CPUS = ("pi3b-plus", "gx-412tc", "pentium4", "atom-c2758", "pi5")
_CHOICES: Mapping[str, tuple[Value, ...]] = {
    "peer_cpu": ("same", "pi4"),
    "role": ("endpoint",),
    "cipher": ("CHACHA20-POLY1305", "AES-128-CBC", "BF-CBC", "none"),
    "compression": ("lzo", "lz4-v2", "stub"),
    "payload": ("zero", "text"),
    "keying": ("static",),
    "tunnels": (2, 3, 8),
    "layout": ("bond", "server"),
    "traffic": ("udp",),
    "streams": (2, 6),
    "datagram_bytes": (200, 3000),
    "direction": ("receive", "both"),
    "proto": ("tcp",),
    "dev": ("tap",),
    "tun_mtu": (900, 6000),
    "fragment": (1000,),
    "fast_io": (True,),
    "sndbuf": (16384, 1048576),
    "txqueuelen": (100, 2000),
    "link_loss": ("0.01%", "1%"),
    "path_mtu": (1280, 9000),
}
_LINKS = ((2, 2), (20, 5), (60, 60), (300, 30), (1000, 1000))  # Mbit/s, down and up
_RULES = {
    "host": "an emulated box beats host",
    "k": "k changes the figure",
    "slower": "a slower CPU is faster",
    "worse": "a worse link is faster",
    "backend": "the backends disagree",
    "link": "it outruns its link",
    "status": "it does not run",
}


def _drawn(chance: random.Random) -> dict[str, Value]:
    while True:
        settings = {
            name: chance.choice(values) for name, values in _CHOICES.items() if chance.random() < _CHANCE_OF_EACH
        }
        settings["cpu"] = chance.choice(_CPUS)
        if not why_impossible(Case.from_settings(settings)):
            return settings


def _measured(bench: Bench, settings: Mapping[str, Value], variants: list[str], *arguments: object) -> list[Result]:
    text = "".join(f"{name}: {value}\n" for name, value in settings.items())
    text += f"repeats: 3\nextra_cases: [{', '.join(f'{{{each}}}' for each in variants)}]"
    bench.weaklink("run", bench.scenario(text), "--out", out := bench.fresh(), "--jobs", 2, *arguments, fine=(0, 1, 3))
    return read_run(out).rows


def _is_faster(first: Result, second: Result) -> bool:
    return bool((ratio := first.speed_against(second)) and ratio.interval(0.99)[0] > _SLACK)


def _outruns_link(row: Result, link: Mapping[str, float]) -> bool:
    rates = {"send": row.send_mbit_s, "receive": row.receive_mbit_s}
    return not row.case.compresses and any((rates[way] or 0) > _LINK_SLACK * link[sender(way)] for way in rates)


def invariants(bench: Bench) -> Iterator[Finding]:
    """SEED and CASES in the environment draw others."""
    chance, broken = random.Random(_SEED), Counter[str]()
    own, other = (("--backend", name) for name in sorted(("docker", "netns"), key=lambda name: name != bench.backend))
    for _ in range(_CASES):
        down, up = chance.choice(_LINKS)
        settings = _drawn(chance) | {"link_rate": f"{down}mbit/{up}mbit"}
        (bench.folder / "slower.yaml").write_text(f"like: {{cpu: {settings['cpu']}, speed: 0.6}}\n")
        variants = ["cpu: host, peer_cpu: host", "cpu: slower.yaml", f"link_rate: {down / 2}mbit/{up / 2}mbit"]
        case, host, slower, worse = rows = _measured(bench, settings, variants, *own)
        (slowed,) = _measured(bench, settings, [], *own, "--slow-motion", (case.slow_motion or 1) + 2)
        (elsewhere,) = _measured(bench, settings, [], *other)
        rows += [slowed, elsewhere]
        found = {
            # A box can be faster than this host, or have more cores.
            "host": _is_faster(case, host) and host.bottleneck not in ("host", "device", "peer"),
            "k": _is_faster(case, slowed) or _is_faster(slowed, case),
            "slower": _is_faster(slower, case),
            "worse": _is_faster(worse, case),
            "backend": _is_faster(case, elsewhere) or _is_faster(elsewhere, case),
            "link": any(_outruns_link(row, {"device": up, "peer": down}) for row in rows),
            "status": any(row.status != "ok" for row in rows),
        }
        broken.update(faults := [rule for rule in found if found[rule]])
        rates = " ".join(f"{number(row.mbit_s)}/{row.bottleneck}" if row.mbit_s else f"[{row.note}]" for row in rows)
        say(f"{label(settings, list(settings))}: {rates} {', '.join(_RULES[rule].upper() for rule in faults)}")
    for rule, words in _RULES.items():
        yield at_most(f"cases of {_CASES} in which {words}", broken[rule], 0)


BENCHMARKS = (invariants,)
