import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import real_openvpn
from helpers import read_config

from weaklink.configs.directives import VALUE_COUNTS
from weaklink.configs.flaws import flaws
from weaklink.configs.reading import load_config

SEEDS = range(300)


def log_of(text):
    return subprocess.run(real_openvpn.COMMAND.split(), input=text, capture_output=True, text=True, timeout=60).stdout


def test_import_agrees_with_openvpn(netns):
    texts = list(map(real_openvpn.generated, SEEDS))
    with ThreadPoolExecutor(2) as pool:
        logs = zip(texts, pool.map(log_of, texts), strict=True)
        found = {real_openvpn.brief(text): real_openvpn.disagreements(text, log) for text, log in logs}
    assert sum(each is not None for each in found.values()) > len(found) / 2
    assert {text: each for text, each in found.items() if each} == {}


@pytest.mark.parametrize(
    "line",
    [
        *("push “route 10.0.0.0”", "verb\xa03", "\xa0", "\u200bverb 3", "```"),
        *("\ufeffverb 3", "persist–tun", "\x1a", r"log C:\a", "# " + "a" * 253, "# " + "a" * 252, "verb 3\rmute 3"),
        *("keepalive 10", "keepalive 10 19", "keepalive 10 20", "push route 10.0.0.0", "persist-tun 1"),
        *("# “a”\xa0b", r"verb 3 # C:\a", r'status "a\\b"', r"status 'a\b'", "status bob’s", "verb 3\r", "verb 3\f"),
    ],
    ids=lambda line: ascii(line)[:30],
)
def test_a_flaw_is_what_openvpn_refuses(netns, line):
    text = f"dev tun\nremote 127.0.0.1\n{line}\n"
    assert bool(list(flaws(read_config(text).document))) == ("library versions" not in log_of(text))


def test_openvpn_refuses_every_number_of_values_that_is_not_listed(netns):
    def is_refused(name, count):
        return f"extra parameter(s) in stdin:1: {name} (" in log_of(f"{name}{' 1' * count}\nno-such-option\n")

    outside = [
        (name, count)
        for name, counts in VALUE_COUNTS.items()
        for count in (counts[0] - 1, counts[-1] + 1)
        if 0 <= count < 16
    ]
    with ThreadPoolExecutor(2) as pool:
        refused = list(pool.map(lambda each: is_refused(*each), outside))
    assert [each for each, was in zip(outside, refused, strict=True) if not was] == []


def test_includes_are_read_in_openvpns_order(netns):
    Path("sub").mkdir()
    Path("sub/a").write_text("tun-mtu 1300\nconfig b\nsndbuf 70000\n")
    Path("sub/b").write_text("sndbuf 60000\ntun-mtu 1200\nrcvbuf 50000\n")
    Path("vpn.conf").write_text(text := "dev tun\nremote 127.0.0.1\ncd sub\nconfig a\nrcvbuf 80000\n")
    log, settings = log_of(text), load_config(Path("vpn.conf")).settings
    assert all(f"{name} = {settings[name]}\n" in log for name in ("tun_mtu", "sndbuf", "rcvbuf"))
