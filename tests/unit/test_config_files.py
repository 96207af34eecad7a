"""Reading all of a config: every byte, every form, and the files that it includes."""

import json
from pathlib import Path

import pytest
from helpers import read_config, weaklink
from hypothesis import given, strategies

from weaklink.configs.changes import change_for_offload
from weaklink.configs.document import document_of
from weaklink.configs.editing import Edit, can_edit, edited
from weaklink.configs.reading import config_of, load_config
from weaklink.errors import InputError

SERVER = "server 10.8.0.0 255.255.255.0\ndev tun\ntopology subnet\n"
CLIENT = "client\ndev tun\nremote vpn.invalid\n"
UCI = "config openvpn 'home'\n option enabled 1\n option dev tun\n option server '10.8.0.0 255.255.255.0'\n"
CHACHA = "CHACHA20-POLY1305"


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


@given(
    strategies.one_of(
        strategies.binary(),
        strategies.builds(
            lambda text, encoding: text.encode(encoding, errors="replace"),
            strategies.text("ab #\r\n\ufeff\xa0“é한😀\x1a\x85"),
            strategies.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252", "mac-roman"]),
        ),
        strategies.text("ab\r\né").map(lambda text: f"\ufeff{text}".encode("utf-16-be")),
    )
)
def test_a_document_written_out_is_the_same_file(content):
    try:
        document = document_of(content, Path("vpn.conf"))
    except InputError as error:
        assert "binary" in str(error) or "UTF-16" in str(error)
    else:
        assert document.as_bytes() == content


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_an_edit_keeps_every_other_byte(encoding):
    before = "comp-lzo\r\nclient\r\ndev tun # Büro\r\n<auth-user-pass>\r\nme\r\n pä\xa0ss \r\n</auth-user-pass>"
    config = config_of(document_of(before.encode(encoding), Path("vpn.conf")))
    after = edited(config, Edit({"fast-io": ""}, ["comp-lzo"])).document.as_bytes()
    assert after == f"{before.removeprefix('comp-lzo')[2:]}\r\nfast-io\r\n".encode(encoding)


@pytest.mark.parametrize(
    ("text", "settings", "note"),
    [
        (SERVER + "local * 1194 tcp", {"proto": "tcp"}, ""),
        (SERVER + "local * 1194 udp\nlocal * 443 tcp", {"proto": "udp"}, "UDP or TCP"),
        (CLIENT + "remote b.invalid 443 tcp\nproto-force tcp", {"proto": "tcp"}, ""),
        ("client\nproto tcp\n<connection>\nremote a.invalid\n</connection>\nproto udp", {"proto": "tcp"}, "after a"),
        (SERVER + "cipher “AES-256-CBC”\ndata-ciphers ‘AES-128-GCM’", {"cipher": "AES-128-GCM"}, ""),
        (UCI + f" option data_ciphers '{CHACHA}'", {"cipher": "AES-256-GCM"}, "OpenWrt ignores"),
        (UCI + f" option ncp_ciphers '{CHACHA}'", {"cipher": "AES-256-GCM"}, "OpenWrt ignores"),
        (UCI + f" list data_ciphers '{CHACHA}'", {"cipher": CHACHA}, ""),
        (UCI + " option compress frames_only", {"compression": "stub"}, ""),
        (UCI + " option tun_mtu 1300\n option tun_mtu ''", {"tun_mtu": None}, ""),
        ("v.a=openvpn\nv.b=openvpn\nv.a.enabled=1\nv.a.client=1\nv.b.proto=tcp", {"proto": "udp"}, "instance a"),
        ("openvpn --client --dev tap \\\n --proto tcp-client >/dev/null 2>&1 &", {"proto": "tcp", "dev": "tap"}, ""),
        ("#!/bin/sh\nexec /usr/sbin/openvpn \\ \n --client \\\n --tun-mtu '1400'", {"tun_mtu": 1400}, ""),
        (" 812 ?  Ss  0:03 /usr/sbin/openvpn --mode server --push route 10.0.0.0 --dev tap0", {"dev": "tap"}, ""),
        ("--client --dev tap\n--proto tcp --fast-io", {"proto": "tcp", "dev": "tap"}, ""),
        ("dev tun\nremote a.invalid\ncipher none", {"cipher": "none"}, "clear text"),
    ],
)
def test_forms(text, settings, note):
    config = read_config(text)
    assert {name: config.settings.get(name) for name in settings} == settings
    assert note in " ".join(config.notes)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<ca>\nAAAA\n</ca>\n<secret>\nAAAA\n</secret>", "only keys or certificates"),
        ("ca ca.crt\ncert a.crt\nkey a.key", "not taken for an OpenVPN config"),
        ("dev tun\ncipher AES-256-CBC", "a.conf:2: this names a cipher, but no key"),
        ("dev tun\ndata-ciphers AES-256-GCM", "a.conf:2: this names a cipher, but no key"),
        ("config /etc/openvpn/keys.conf\ndev tun", "a.conf:1: the included file keys.conf is not found"),
        ("config b/keys.conf\n", "beside the config, at b/keys.conf"),
        (CLIENT + "config a.conf", "a.conf:4: this includes a file that is being read"),
        (CLIENT + "config /etc/openvpn/a.conf", "is not found"),
        (CLIENT + "config /etc/passwd", "is not found"),
    ],
)
def test_what_is_only_a_part_gets_no_figure(text, message):
    write({"a.conf": text})
    for command in ("import", "estimate", "run --dry-run"):
        assert message in weaklink(*command.split(), "a.conf", "--cpu", "pi4", expect=2).stderr


@pytest.mark.parametrize(
    ("text", "blockers", "conditions"),
    [
        (SERVER + "compress migrate", [], 0),
        (SERVER + "comp-lzo\ncompress migrate", [], 0),
        (SERVER + "compress migrate\ncomp-lzo", ["comp-lzo"], 0),
        (CLIENT, [], 1),
        (CLIENT + "scramble reverse", ["scramble"], 0),
        ("tls-client\ndev tun\ncipher AES-256-CBC", ["cipher"], 0),
        ("tls-client\npull\ndev tun\ncipher AES-256-CBC", [], 1),
    ],
)
def test_offload(text, blockers, conditions):
    write({"a.conf": text})
    dco = json.loads(weaklink("import", "a.conf", "--json").stdout)["dco"]
    assert ([each["directive"] for each in dco["blockers"]], len(dco["conditions"])) == (blockers, conditions)


def test_no_edit_lets_offload_bypass_scrambling():
    assert change_for_offload(read_config(CLIENT + "disable-dco\nscramble reverse")).edit == Edit()


@pytest.mark.parametrize(
    ("line", "place"),
    [
        ("config tuning.conf", "site/tuning.conf"),
        ("config ../tuning.conf", "tuning.conf"),
        ("cd sub\nconfig tuning.conf", "site/sub/tuning.conf"),
        ("config shared/tuning.conf", "shared/tuning.conf"),
        ("config /etc/openvpn/tuning.conf", "site/tuning.conf"),
        ("cd /etc/openvpn\nconfig tuning.conf", "site/tuning.conf"),
        ("config /etc/openvpn/shared/tuning.conf", "shared/tuning.conf"),
        (r'config "C:\\OpenVPN\\config\\tuning.conf"', "site/tuning.conf"),
    ],
)
def test_an_include_is_found(line, place):
    write({"site/a.conf": f"{SERVER}{line}\n", place: f"data-ciphers {CHACHA}"})
    assert load_config(Path("site/a.conf")).settings["cipher"] == CHACHA


def test_includes_take_effect_where_they_stand():
    write(
        {
            "a.conf": SERVER + "tun-mtu 1300\nconfig b\nsndbuf 9000",
            "b": "tun-mtu 1400\nconfig c",
            "c": "\n" * 9 + "sndbuf 8000\ncomp-lzo",
        }
    )
    config = load_config(Path("a.conf"))
    assert (config.settings["tun_mtu"], config.settings["sndbuf"]) == (1400, 9000)
    assert str(config.offload_blockers[0]).startswith("c:11, `comp-lzo`")
    assert not can_edit(config, Edit(remove=["comp-lzo"]))
    assert edited(config, Edit({"fast-io": ""})).document.text.endswith("sndbuf 9000\nfast-io\n")


def test_an_instance_of_openwrts_that_names_a_file():
    write(
        {
            "etc/config/openvpn": UCI + " option proto tcp\n option config /etc/openvpn/a.ovpn",
            "etc/openvpn/a.ovpn": CLIENT,
        }
    )
    config = load_config(Path("etc/config/openvpn"))
    assert (config.side, config.settings["proto"]) == ("client", "udp")


def test_nothing_outside_the_folders_is_read(monkeypatch):
    write({"private.conf": "tun-mtu 1300", "work/a.conf": SERVER + "config link"})
    Path("work/link").symlink_to("../private.conf")
    monkeypatch.chdir("work")
    assert "not found" in weaklink("import", "a.conf", expect=2).stderr


def test_a_missing_folder_of_clients_is_named_and_stops_nothing():
    write({"a.conf": SERVER + "client-config-dir /etc/openvpn/ccd"})
    assert "client-config-dir ccd is not found" in weaklink("estimate", "a.conf", "--cpu", "pi4").stderr


def test_includes_that_multiply_are_refused():
    write(
        {"a.conf": SERVER + "config 0\n", **{str(level): f"config {level + 1}\n" * 40 for level in range(7)}, "7": ""}
    )
    assert "Use fewer" in weaklink("import", "a.conf", expect=2).stderr
