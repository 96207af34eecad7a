"""OpenVPN's directives, and why each is left out of a scenario.

A word that is in none of these lists is never printed: it may be a stray password.
"""

import re
from dataclasses import dataclass
from pathlib import Path

import yaml

from weaklink.scenario.case import having
from weaklink.scenario.settings import Trait

TAKEN = {name.replace("_", "-") for name in having(Trait.DIRECTIVE)} | {
    *("cipher", "data-ciphers", "ncp-ciphers", "data-ciphers-fallback", "ncp-disable", "auth"),
    *("comp-lzo", "comp-noadapt", "compress", "allow-compression", "proto", "dev", "dev-type"),
    *("compat-mode", "proto-force"),
}
FLAGS = {"fast-io", "ncp-disable", "comp-noadapt", "comp-lzo", "compress", "mssfix"}  # these need no argument


@dataclass(frozen=True)
class _LeftOut:
    why: str
    directives: str  # parted by spaces
    harmless: bool = False


_LISTS = yaml.safe_load(Path(__file__).with_name("left-out.yaml").read_text())
_GROUPS = [_LeftOut(**group) for group in _LISTS["directives"]]
WHY_LEFT_OUT = {name: group.why for group in _GROUPS for name in group.directives.split()}
KNOWN = TAKEN | WHY_LEFT_OUT.keys()
HARMLESS = {name for group in _GROUPS if group.harmless for name in group.directives.split()}
VALUE_COUNTS = {
    name: range(int(span.split("-")[0]), int(span.split("-")[1]) + 1)
    for span, names in yaml.safe_load(Path(__file__).with_name("value-counts.yaml").read_text()).items()
    for name in names.split()
}
HARMLESS_AROUND = re.compile(
    "|".join(each if "=" in each else f"{each}=.*" for each in _LISTS["harmless_around"].split())
)
