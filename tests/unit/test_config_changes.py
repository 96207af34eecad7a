"""What a gate makes of a changed config. Nothing here may be measured, unless a test hands it labs."""

import json
import random
from pathlib import Path

import pytest
from helpers import weaklink
from stand_in import StandIn

pytestmark = pytest.mark.usefixtures("no_charts")
SERVER = "server 10.8.0.0 255.255.255.0\ndev tun\ntopology subnet\n"
CLIENT = "client\ndev tun\nremote a.invalid\n"
BLOCKS = (
    "client\ndev tun\n<connection>\nremote a.invalid\n</connection>\n<connection>\nremote b.invalid\n</connection>\n"
)
UCI = "".join(
    f"config openvpn '{name}'\n option enabled '1'\n option dev 'tun'\n option server '10.8.0.0 255.255.255.0'\n"
    for name in ("staff", "guests")
)
NETWORK = "config interface wan\n option proto dhcp\nconfig interface vpn\n option proto openvpn\n option client 1\n"
KEYFILE = "[connection]\nid=a\n[ipv4]\nmethod=auto\n[vpn]\nservice-type=openvpn\nremote=a.invalid\n"
CHACHA = "CHACHA20-POLY1305"


def gate(old, new, *arguments, expect, labs=None):
    """Each side is a config, or several files by name."""
    for side, files in (("old", old), ("new", new)):
        for name, text in (files if isinstance(files, dict) else {"vpn.conf": files}).items():
            Path(side, name).parent.mkdir(parents=True, exist_ok=True)
            Path(side, name).write_bytes(text if isinstance(text, bytes) else text.encode())
    stand_in = labs or StandIn()
    command = ["gate", "old/vpn.conf", "new/vpn.conf", "--cpu", "mt7621", "--json", *arguments]
    done = weaklink(*command, expect=expect, labs=stand_in)
    assert labs or not stand_in.started
    assert "hunter2" not in done.stdout + done.stderr
    return json.loads(done.stdout or "{}")


def notes(result):
    return " | ".join([*(case["note"] for case in result["cases"]), *result["warnings"]])


@pytest.mark.parametrize(
    ("old", "added"),
    [
        (SERVER, "# a comment\nkeepalive 5 60\nverb 4\nauth SHA512\ncipher BF-CBC\nport 443\nreneg-sec 0"),
        (SERVER, 'push "route 10.0.0.0"\npush "verb 3"\npush "reneg-sec 3600"\n<tls-crypt>\nhunter2\n</tls-crypt>'),
        (SERVER, "verb 9\nverb 3\nup hunter2.sh"),
        (SERVER, f"data-ciphers AES-256-GCM:{CHACHA}"),
        (SERVER, "client-config-dir /etc/openvpn/ccd"),
        (CLIENT, "remote hunter2.invalid\nremote-random"),
        (CLIENT, "remote hunter2.invalid 443 tcp"),
        (CLIENT, 'pull-filter ignore "dhcp-option DNS"\npull-filter ignore redirect-gateway'),
        (CLIENT, f"data-ciphers {CHACHA}:AES-128-GCM:AES-256-GCM"),
        (BLOCKS, "<connection>\nremote hunter2.invalid\n</connection>"),
        (UCI, " list push 'route 10.0.0.0'\n option password 'hunter2'"),
        (NETWORK, "config route\n option interface vpn\n option target 10.0.0.0"),
        (KEYFILE, "[ipv6]\nmethod=auto\n[vpn-secrets]\npassword=hunter2"),
    ],
)
def test_what_is_listed_as_harmless_passes_with_no_lab(old, added):
    assert gate(old, old + added, expect=0)["verdict"] == "pass"


@pytest.mark.parametrize(
    ("old", "added", "named"),
    [
        (SERVER, "shaper 100000\nverb 5", "shaper (new/vpn.conf:4) and verb (new/vpn.conf:5)"),
        (SERVER, "hunter2 1", "lines that weaklink does not know (new/vpn.conf:4)"),
        (SERVER, 'push "sndbuf 9000"', "push sndbuf"),
        (SERVER, 'push "verb 9"', "push verb"),
        (SERVER, 'push "reneg-sec 2"', "push reneg-sec"),
        (SERVER, 'push "--reneg-bytes 1000"', "push reneg-bytes"),
        (SERVER, 'push "setenv opt shaper 1000"', "push shaper"),
        (SERVER, 'push "route 10.0.0.0,shaper 1000"', "push shaper"),
        (CLIENT, 'pull-filter ignore "s"', "pull-filter"),
        (SERVER, "reneg-sec 3600 2", "reneg-sec"),
        (SERVER, "verb +9", "verb"),
        (SERVER, "route 10.0.0.0 --shaper 1000", "route"),
        (SERVER, "local * 1194 udp\nlocal * 443 tcp", "over TCP"),
        (SERVER + "data-ciphers AES-256-GCM:AES-256-CBC\n", "auth SHA512", "the digest"),
        (SERVER + "proto tcp\n", "fragment 1300", "fragment"),
        (CLIENT + "remote-random\n", "remote b.invalid 443 tcp", "over TCP"),
        (CLIENT + "remote b.invalid 443 tcp\n", "remote-random", "over TCP"),
        (BLOCKS, "<connection>\nremote c.invalid\ntun-mtu 600\n</connection>", "tun-mtu"),
        (UCI, " option shaper '10000'", "shaper (new/vpn.conf:9)"),
        (UCI, f" option data_ciphers {CHACHA}", "data-ciphers"),
        (UCI, "hunter2 hunter2", "around OpenVPN's own"),
        (NETWORK, "config device\n option name wan\n option mtu 600", "around OpenVPN's own (new/vpn.conf:8)"),
        (KEYFILE, "remote-random=yes\nremote=a.invalid, b.invalid:443:tcp", "over TCP"),
        (KEYFILE, "hunter2=no", "does not know"),
        (SERVER, "config hunter.conf", "Put a copy beside the config, at new/hunter.conf"),
    ],
)
def test_what_is_not_listed_is_inconclusive(old, added, named):
    also = ["--accept-dco-loss"]
    assert named in notes(gate(old, old + added, *also, expect=4))
    assert "Accepted" in notes(gate(old, old + added, *also, "--accept-untested", expect=0))
    gate(old + added, old, *also, expect=(0, 4) if "TCP" in named else 4)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (SERVER, SERVER + "data-ciphers AES-256-GCM:AES-256-CBC:AES-128-GCM", "data-ciphers"),
        (SERVER, SERVER + "topology net30", "topology"),
        (SERVER, SERVER.replace("topology subnet", ""), "topology subnet"),
        ("tls-client\ndev tun\ncipher AES-256-GCM", "tls-client\ndev tun\ncipher AES-256-CBC", "cipher"),
        (UCI, UCI + " list push 'route 10.0.0.0'\n" * 300 + " list push comp-lzo", "push comp-lzo"),
    ],
    ids=lambda each: each[-20:],
)
def test_losing_offload_is_a_regression(old, new, cause):
    (case,) = (each for each in gate(old, new, expect=1)["cases"] if each["verdict"] == "regression")
    assert (case["about"], cause in case["note"]) == ("offload", True)


def test_offload_that_comes_on_must_not_cost_the_mssfix():
    narrow = SERVER + "mssfix 1400 mtu\n"
    # 1,400 less 20 of IP, 8 of UDP, and GCM's 4 + 4 + 16
    assert "`tun-mtu 1348`" in notes(gate(narrow + "disable-dco", narrow, expect=4))
    gate(narrow + "tun-mtu 1348\ndisable-dco", narrow + "tun-mtu 1348", expect=0)
    gate(SERVER + "disable-dco", SERVER, expect=0)


@pytest.mark.parametrize(
    ("added", "named"),
    [
        ("push “route 10.0.0.0”", "U+201C"),
        ("keepalive\xa010 60", "no-break space"),
        ("\u200bverb 3", "zero width space"),
        ("```", "code fence"),
        ("keepalive 10", "`keepalive` with 1 value"),
        ("keepalive 60 10", "twice"),
        ("push route 10.0.0.0", "Put quotes"),
        ("persist–tun", "en dash"),
        (r"ca C:\keys\ca.crt", "backslash"),
        ("# " + "a" * 254, "over 255 bytes"),
        ("# a\rverb 3", "carriage return"),
    ],
)
def test_what_openvpn_does_not_start_with_is_no_pass(added, named):
    assert named in notes(gate(SERVER, f"{SERVER}{added}\n", expect=1))
    assert named in notes(gate(f"{SERVER}{added}\n", f"{SERVER}{added}\n", expect=4))
    weaklink("import", "new/vpn.conf")


def test_odd_characters_where_openvpn_takes_them_are_harmless():
    new = f"\ufeff{SERVER}# “a”\xa0b\nverb 3 # C:\\a\nca bob’s.crt\n<key>\n“a”\xa0\n</key>\n".replace("\n", "\r\n")
    gate(SERVER, new, expect=0)
    gate(SERVER + "push “route 10.0.0.0”", SERVER + 'push "route 10.0.0.0"', expect=0)
    assert "UTF-16" in notes(gate(SERVER, SERVER.encode("utf-16"), expect=1))


def test_the_files_of_clients_are_read():
    old = {"vpn.conf": SERVER + "client-config-dir /etc/openvpn/ccd", "ccd/DEFAULT": "# nothing"}
    gate(old, old | {"ccd/anna": 'ifconfig-push 10.8.0.9 255.255.255.0\npush "route 10.1.0.0"'}, expect=0)
    assert "push shaper (new/ccd/DEFAULT:1)" in notes(gate(old, old | {"ccd/DEFAULT": 'push "shaper 1"'}, expect=4))
    assert "push verb (new/more:1)" in notes(
        gate(old, old | {"ccd/anna": "config more", "more": 'push "verb 9"'}, expect=4)
    )


def test_a_client_that_loses_its_last_remote_is_not_passed():
    assert "no remote" in notes(gate(CLIENT, "client\ndev tun\n", expect=4))


def test_a_changed_include_is_measured():
    old = {"vpn.conf": SERVER + "config tuning", "tuning": f"data-ciphers {CHACHA}"}
    result = gate(old, old | {"tuning": "data-ciphers AES-256-GCM"}, expect=1, labs=StandIn())
    assert result["changes"] == [f"cipher: {CHACHA} → AES-256-GCM"]


def test_every_instance_is_measured():
    result = gate(UCI + f" list data_ciphers {CHACHA}", UCI, expect=1, labs=StandIn())
    assert {case["case"]: case["verdict"] for case in result["cases"]} == {
        "instance staff": "pass",
        "instance guests: mt7621 AES-256-GCM": "regression",
    }


def test_switching_to_a_slower_instance_is_a_regression():
    fast = UCI + f" list data_ciphers {CHACHA}"
    gate(fast.replace("'1'", "'0'", 1), fast[::-1].replace("'1'", "'0'", 1)[::-1], expect=1, labs=StandIn())


def test_openwrts_disabled_example_stops_nothing():
    example = "config openvpn custom_config\n option enabled 0\n option config /etc/openvpn/my-vpn.conf\n"
    gate(example + UCI, example + UCI, expect=0)
    gate(example + UCI, example.replace("0", "1") + UCI, expect=4)


@pytest.mark.parametrize(
    ("role", "old", "new", "far_end"),
    [
        (CLIENT, f"{CHACHA}:AES-256-GCM", "AES-256-GCM", f"a server that prefers {CHACHA}"),
        (SERVER, f"{CHACHA}:AES-128-GCM", f"{CHACHA}:AES-256-GCM", "a client with OpenVPN 2.5's defaults"),
    ],
)
def test_a_cipher_that_another_far_end_would_get_is_measured(role, old, new, far_end):
    result = gate(f"{role}data-ciphers {old}", f"{role}data-ciphers {new}", expect=1, labs=StandIn())
    assert far_end in notes(result)


@pytest.mark.parametrize(
    ("settings", "delay"), [([], 0.01), (["--set", "link_delay=0ms"], 0), (["--set", "link_delay=3ms"], 0.003)]
)
def test_buffers_are_judged_over_a_round_trip_unless_the_user_gives_one(settings, delay):
    result = gate(CLIENT, CLIENT + "sndbuf 131072", *settings, expect=0, labs=(labs := StandIn()))
    assert max(plan.case.link_delay.seconds for plan in labs.plans) == delay
    assert ("round trip of 20 ms" in notes(result)) == (not settings)


def test_a_change_that_the_command_line_overrides_is_not_passed():
    assert "overrides" in notes(gate(CLIENT, CLIENT + "tun-mtu 600", "--set", "tun_mtu=1400", expect=4))


# The test's own lists, as OpenVPN's manual describes these options.
HARMLESS = ["route 10.9.0.0 255.255.0.0", "keepalive 10 60", "ca other.crt", "ping 10", "reneg-sec 7200", "verb 3"]
HARMFUL = ["shaper 1000", "verb 9", "reneg-sec 2", "reneg-bytes 999", "nice 19", "tun-mtu 600", "link-mtu 600", "zzz 1"]
# Each form: its text, the first line that an option may stand before, and how it is written there.
FORMS = {
    "native": (SERVER + "<ca>\nA\n</ca>\nport 1194\n", 0, "{name} {value}"),
    "pushed": (SERVER + "port 1194\n", 0, 'push "{name} {value}"'),
    "blocks": (BLOCKS, 0, "{name} {value}"),
    "uci": (UCI, 1, " option {key} '{value}'"),
    "uci, pushed": (UCI, 1, " list push '{name} {value}'"),
    "uci show": (
        "v.a=openvpn\nv.a.enabled='1'\nv.a.client='1'\nv.b=openvpn\nv.b.client='1'\n",
        0,
        "v.b.{key}='{value}'",
    ),
    "network": (NETWORK, 3, " option {key} '{value}'"),
    "keyfile": (KEYFILE, 5, "{name}={value}"),
    "command": ("openvpn \\\n --client \\\n --dev tun \\\n", 1, " --{name} {value} \\"),
    "include": ("port 1194\nmute 3\n", 0, "{name} {value}"),
    "client's file": ("iroute 10.1.0.0\n", 0, 'push "{name} {value}"'),
}


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("form", FORMS)
def test_random_lines_anywhere_pass_only_if_all_are_harmless(form, seed):
    (text, first, spelling), chance = FORMS[form], random.Random(f"{form} {seed}")
    harmful = chance.sample(HARMFUL, seed % 2)
    harmless = [each for each in chance.sample(HARMLESS, 3) if not any(each[:4] == other[:4] for other in harmful)]
    lines = text.replace("<ca>\nA\n", "<ca>\0A\0").splitlines()  # within a key, a line is no option
    for name, value in (line.split(" ", 1) for line in [*harmless, *harmful]):
        line = spelling.format(name=name, key=name.replace("-", "_"), value=value)
        lines.insert(chance.randint(first, len(lines)), line)
    sides = text, "\n".join([*lines, ""]).replace("\0", "\n")
    if naming := {"include": "config ccd/a", "client's file": "client-config-dir ccd"}.get(form):
        sides = ({"vpn.conf": SERVER + naming, "ccd/a": each} for each in sides)
    labs = StandIn(cost=lambda case, _: 2 if case.tun_mtu else 1)
    gate(*sides, expect=(1, 4) if harmful else 0, labs=labs if harmful else None)
