import contextlib
import json
import subprocess
from pathlib import Path

import pytest
from helpers import read_config as read
from helpers import scenario, weaklink
from hypothesis import given, strategies

from weaklink.configs.changes import change_for_offload, changed, changes_worth_trying, proved, smaller_packets
from weaklink.configs.directives import KNOWN
from weaklink.configs.editing import edited
from weaklink.configs.reading import config_of, scenario_text
from weaklink.errors import InputError
from weaklink.scenario.algorithms import weakness
from weaklink.scenario.feasibility import why_impossible

SERVER = "server 10.8.0.0 255.255.255.0\ndev tun\n"
CLIENT = "client\ndev tun\nremote vpn.example.invalid 1194\n"
UCI = """
config openvpn 'spare'
    option enabled 0
    option proto udp
config openvpn 'home'
    option enabled '1'
    option server '10.8.0.0 255.255.255.0'
    option dev tap0
    option proto 'tcp-server'
    list data_ciphers 'CHACHA20-POLY1305'
    list data_ciphers 'AES-256-GCM'
"""
NETWORK = """config interface lan
\toption proto static
config interface vpn
\toption proto 'openvpn'
\toption ovpnproto 'tcp-client'
\toption client 1
\toption dev_type tun
\tlist data_ciphers 'AES-128-GCM'
\tlist data_ciphers 'CHACHA20-POLY1305'
\toption ca '-----BEGIN
hunter2
-----END'
"""
UCI_SHOW = """openvpn.a=openvpn
openvpn.a.server='10.8.0.0 255.255.255.0'
openvpn.a.proto='tcp'
openvpn.a.mssfix='1300'
openvpn.a.data_ciphers='AES-128-GCM' 'AES-256-GCM'
"""
KEYFILE = """[connection]
type=vpn
[vpn]
cipher=AES-128-CBC
auth=SHA512
remote=hunter2.invalid:443:tcp, b.invalid
tap-dev=yes
tunnel-mtu=1400
service-type=org.freedesktop.NetworkManager.openvpn
[vpn-secrets]
password=hunter2
"""


@pytest.mark.parametrize(
    ("text", "settings", "note"),
    [
        (SERVER + "cipher AES-256-CBC", {"cipher": "AES-256-GCM", "layout": "server"}, "has no effect"),
        (SERVER + "comp-lzo", {"compression": "stub"}, "compresses nothing"),
        (SERVER + "comp-lzo\nallow-compression yes", {"compression": "lzo-adaptive"}, ""),
        (SERVER + "ncp-ciphers AES-128-CBC:AES-256-GCM", {"cipher": "AES-128-CBC", "auth": "SHA1"}, "Assumed"),
        (SERVER + "--tun-mtu 1300\ntun-mtu 1400 # last\n;tun-mtu 900", {"tun_mtu": 1400}, ""),
        (SERVER + "setenv opt fast-io\nproto UDP", {"fast_io": True, "proto": "udp"}, ""),
        (SERVER + 'push "sndbuf 9000"\n<ca>\nproto tcp\n</ca>', {"sndbuf": None, "proto": "udp"}, ""),
        (CLIENT + "data-ciphers CHACHA20-POLY1305:AES-128-GCM", {"cipher": "AES-128-GCM"}, "cannot settle"),
        ("client\ndev ovpnc1\ndev-type tap\nremote a.invalid 443 tcp4", {"dev": "tap", "proto": "tcp"}, ""),
        (CLIENT + "<connection>\nremote a.invalid 1 tcp\n</connection>", {"proto": "tcp"}, ""),
        ("dev tun\nsecret static.key", {"keying": "static", "cipher": "BF-CBC"}, "runs BF-CBC"),
        (UCI, {"cipher": "CHACHA20-POLY1305", "dev": "tap", "proto": "tcp"}, "instance home"),
        (NETWORK, {"cipher": "AES-128-GCM", "proto": "tcp", "keying": "tls"}, ""),
        ("client\nmssfix 1400 mtu\nfragment 1400 mtu", {"mssfix": "1400 mtu", "fragment": "1400 mtu"}, ""),
        ("client\nmssfix 1400 mtu\nmssfix 1300", {"mssfix": 1300}, ""),
        ("client\nmssfix 1400 fixed\nmssfix 1300", {"mssfix": "1300 fixed"}, ""),
        ("client\nmssfix 1400 MTU", {"mssfix": 1400}, "ignores the word"),
        (UCI_SHOW, {"cipher": "AES-128-GCM", "proto": "tcp", "mssfix": 1300}, ""),
        (KEYFILE, {"cipher": "AES-256-GCM", "auth": "SHA512", "proto": "tcp", "dev": "tap", "tun_mtu": 1400}, ""),
        (CLIENT + "<cert>\nIssuer: x\n" + "  ab:cd:ef:\n" * 50 + "</cert>", {"keying": "tls"}, ""),
        ("dev tun\nsecret k\ncipher BF-CBC\ndata-ciphers-fallback AES-128-CBC", {"cipher": "AES-128-CBC"}, ""),
        ("dev tun\nremote a.invalid\nauth SHA1", {"cipher": "none", "auth": "none"}, "clear text"),
        (SERVER + "tun-mtu 1380,", {"tun_mtu": 1380}, "ignores what follows"),
        (CLIENT + "compat-mode 2.3.0", {"cipher": "AES-256-GCM"}, "BF-CBC runs with a peer that does not negotiate"),
        (CLIENT + "data-ciphers-fallback DES-CBC", {"cipher": "AES-256-GCM"}, "DES-CBC runs with a peer"),
    ],
)
def test_the_settings_that_would_really_be_in_effect(text, settings, note):
    config = read(text)
    assert {name: config.settings.get(name) for name in settings} == settings
    assert note in " ".join(config.notes)
    assert not why_impossible(scenario(scenario_text(config, ["pi4"])).cases[0])


def test_secrets_scripts_and_hosts_go_nowhere():
    private = "<key>\nhunter2\n</key>\nup 'touch hunter2'\nhunter2\nremote hunter2.invalid\n"
    Path("home.ovpn").write_text(CLIENT + private + "<auth-user-pass>\nme\nhunter2\n</auth-user-pass>\n")
    for command in (["import"], ["import", "--json"], ["run", "--cpu", "pi4", "--dry-run", "--json"]):
        done = weaklink(*command, "home.ovpn")
        assert "AES-256-GCM" in done.stdout
        assert "hunter2" not in done.stdout + done.stderr
    assert any(
        "up" in names for names in json.loads(weaklink("import", "home.ovpn", "--json").stdout)["ignored"].values()
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\x7fELF\0\0", "binary"),
        (b"verb 3\n" * 200_000, "over 1 MB"),
        (b"[Interface]\nPrivateKey = hunter2\n", "WireGuard"),
        (b"/interface ovpn-server server\nset auth=sha1 cipher=aes256 enabled=yes\n", "RouterOS"),
        (b"set interfaces openvpn vtun0 mode server\n", "VyOS"),
        (b"server 0.pool.invalid iburst\nserver 1.pool.invalid\nserver 2.pool.invalid\nuser ntp\n", "not understood"),
        (b"user www;\nserver {\n  listen 80;\n}\n", "not understood"),
        (b"config interface lan\n option proto dhcp\n", "holds no OpenVPN instance"),
        (b"[connection]\ntype=wifi\n[wifi-security]\npsk=hunter2\n", "not OpenVPN"),
        (b"client\ndev tun\nsndbuf 512k\n", ":3: OpenVPN knows no units"),
        (b"client\ndev tun\n<key>\nhunter2\n", ":3: this <block> is never closed"),
        (b"client\ndev tun\ndata-ciphers AES-265-GCM\n", ":3: data-ciphers"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(content, message):
    Path("a.conf").write_bytes(content)
    said = weaklink("import", "a.conf", expect=2).stderr
    assert message in said
    assert "hunter2" not in said


@given(strategies.lists(strategies.tuples(strategies.sampled_from(sorted(KNOWN)), strategies.text(max_size=12))))
def test_any_config_gives_a_scenario_or_a_clear_error(lines):
    config = None
    with contextlib.suppress(InputError):
        config = read(SERVER + "\n".join(map(" ".join, lines)))
    assert config is None or len(scenario(scenario_text(config, ["host"])).cases) == 1


@given(strategies.sampled_from([SERVER, UCI, NETWORK, UCI_SHOW, KEYFILE]), strategies.data())
def test_any_mangled_form_gives_settings_or_a_clear_error(text, data):
    lines = data.draw(strategies.permutations(text.splitlines()))
    ends = strategies.text(alphabet="'\"<>=[]. \\#1é", max_size=3)
    try:
        assert read(
            "\n".join(line[: data.draw(strategies.integers(0, 60))] + data.draw(ends) for line in lines)
        ).settings
    except InputError as error:
        assert str(error).startswith("vpn.conf:")


@pytest.mark.parametrize(
    "text", [SERVER, "dev tun\nsecret k\nauth none\nproto tcp-server\ncomp-lzo\nallow-compression yes"]
)
def test_only_safe_changes_are_tried(text):
    base = scenario(scenario_text(read(text), ["pi4"])).cases[0]
    changes = list(changes_worth_trying(base, read(text), cores=4))
    assert {change.kind for change in changes} >= {"cipher", "buffers", "tunnels"}
    for change in changes:
        assert not why_impossible(changed(base, [change]))
        assert not any(weakness(*setting) or "mtu" in setting[0] for setting in change.settings.items())


def changes_to(config, *overrides):
    case = scenario(scenario_text(config, ["pi4"]), *overrides).cases[0]
    return {change.title: change for change in changes_worth_trying(case, config, 1)}


@pytest.mark.parametrize(
    "text",
    [
        SERVER
        + "data-ciphers AES-128-GCM # hunter2\nproto tcp\n<key>\nhunter2\n</key>\nncp-ciphers AES-128-GCM\ncompress",
        "client\ndev tun\n<connection>\nremote hunter2.invalid 443 tcp-client\n</connection>\n",
        *(UCI, NETWORK, UCI_SHOW, KEYFILE),
    ],
)
def test_every_form_is_edited_so_that_the_edit_takes_effect(text):
    changes = changes_to(config := read(text))
    cipher = next(change for change in reversed(changes.values()) if change.kind == "cipher")
    edit, after = proved(config, [cipher, changes["UDP in place of TCP"]])
    assert (after.settings["cipher"], after.settings["proto"]) == (cipher.settings["cipher"], "udp")
    assert "hunter2" not in "".join([*edit.diff, *edit.steps])
    assert "must change" in changes["UDP in place of TCP"].other_end


def test_the_diff_is_one_that_patch_applies():
    Path("vpn.conf").write_text(text := SERVER + 'ncp-ciphers AES-128-GCM\ncomp-lzo\npush "comp-lzo"\nverb 3\n')
    changes = changes_to(config := read(text))
    edit, _ = proved(
        config, [changes[name] for name in ("cipher CHACHA20-POLY1305", "compression off", "fast-io", "512 kB buffers")]
    )
    subprocess.run(["git", "apply", "--unidiff-zero", "-p0"], input="\n".join([*edit.diff, ""]), text=True, check=True)
    assert Path("vpn.conf").read_text() == edit.document.text
    assert "vpn.conf:4: remove `comp-lzo`" in edit.steps


def test_an_edit_that_a_form_cannot_hold_is_not_proved():
    config = read(KEYFILE)
    assert not proved(config, [changes_to(config)["512 kB buffers"]])


def test_the_edit_for_offload_clears_all_that_it_can():
    config = read(
        SERVER + "data-ciphers AES-256-CBC:AES-128-GCM\ndata-ciphers-fallback BF-CBC\ncomp-lzo no\nfragment 1300"
    )
    assert [each.line for each in config.offload_blockers] == [None, 3, 4, 5, 6]
    after = config_of(edited(config, change_for_offload(config).edit).document)
    assert (after.offload_blockers, after.settings["cipher"]) == ([], "AES-128-GCM")


@pytest.mark.parametrize(
    ("settings", "advised"),
    [
        ("path_mtu: 1400", [1372]),
        ("path_mtu: 1400\nmssfix: 0", [1372]),
        ("path_mtu: 1400\nmssfix: 1300", []),
        ("path_mtu: 1400\nmssfix: 1400", [1372]),
        ("path_mtu: 1400\nmssfix: 1400 mtu", []),
        ("path_mtu: 1400\nmssfix: 1372 fixed", [1372]),
        ("path_mtu: 1400\nmssfix: 1348 fixed", []),
        ("path_mtu: 1400\ntun_mtu: 1348", []),
        ("path_mtu: 1400\ntun_mtu: 1349", [1372]),
        ("path_mtu: 1400\nfragment: 1300", []),
        ("path_mtu: 1400\nfragment: 1400", []),
        ("path_mtu: 1400\nfragment: 1400\nmssfix: 0", [1372]),
        ("path_mtu: 1400\nfragment: 1400 mtu\nmssfix: 0", []),
        ("fragments: dropped\ntun_mtu: 1480", [1472]),
        ("mssfix: 0", []),
    ],
)
def test_mssfix_is_only_ever_lowered_and_only_for_a_stated_path(settings, advised):
    assert [each.settings["mssfix"] for each in smaller_packets(scenario(f"cpu: pi4\n{settings}").cases[0])] == advised
