"""What people type gives the value that they meant, or a message that names the cause."""

import json
import re
from pathlib import Path

import pytest
from helpers import scenario, weaklink

from weaklink.cpu.load import load_cpu, parse_cpu, whole_catalogue
from weaklink.cpu.predict import Catalogue
from weaklink.cpu.units import figures_in_other_units
from weaklink.errors import InputError

CREDITED = "like: pi4\nsources: {a: {credit: a test}}\n"
HARDWARE = "hardware: {core: cortex-a7, cores: 2, port: 1gbit, mhz: %s}"


def profile(text):
    return parse_cpu("mine", text, Path("mine.yaml"))


@pytest.mark.parametrize(
    ("name", "typed", "cure"),
    [
        ("link_loss", "0,25%", "comma.* 0.25%"),
        ("link_loss", "1%,2,5%", "comma.* 2.5%"),
        ("link_delay", "7,5 ms", "comma.* 7.5 ms"),
        ("link_rate", "2,5gbit", "comma.* 2.5gbit"),
        ("link_rate", "16mbit/2,4mbit", "comma.* 16mbit/2.4mbit"),
        ("link_rate", "2,500 Mbit/s", "comma.* 2500 Mbit/s or 2.5 Mbit/s"),
        ("link_rate", "2.500 Mbit/s", "dot.* 2500 Mbit/s or 2.5 Mbit/s"),
        ("link_rate", "16.000 kbit/s", "dot.* 16000 kbit/s"),
        ("link_rate", "1.126 Mbit/s", "dot.* 1126 Mbit/s or 1.1260 Mbit/s"),
        ("tunnels", "1.000", "dot that marks thousands"),
        ("tun_mtu", "1.400", "dot.* 1400"),
        ("txqueuelen", "2,000", "comma.* 2000"),
        ("txqueuelen", "2.000", "dot.* 2000 or 2\\."),
        ("rcvbuf", "1,048,576", "comma.* 1048576"),
    ],
)
def test_a_mark_that_could_mean_two_things_is_named(name, typed, cure):
    forms = [(f"{name}: [{typed}]",), ("", f"{name}={typed}")]
    if "%," not in typed:
        forms.append((f"{name}: {typed}",))
    for line, *overrides in forms:
        with pytest.raises(InputError, match=f"(home.yaml:2|--set .*): {name} .*{cure}"):
            scenario(f"cpu: pi4\n{line}", *overrides)


def test_a_comma_in_a_mapping_is_named():
    with pytest.raises(InputError, match=r'home.yaml:2: "0,5%" has a comma'):
        scenario("cpu: pi4\nextra_cases: [{link_loss: 0,5%}]")


@pytest.mark.parametrize(
    ("name", "typed", "values"),
    [
        ("tunnels", "1,2,4", [1, 2, 4]),
        ("tunnels", "1,0", [1, 0]),
        ("mssfix", "0,1400", [0, 1400]),
        ("datagram_bytes", "64,512,1400", [64, 512, 1400]),
        ("sndbuf", "0,512k", [None, 524288]),
        ("link_loss", "0, 5%", ["0%", "5%"]),
        ("link_loss", "0%,0.5%", ["0%", "0.5%"]),
        ("link_rate", "1.544mbit,1.250gbit", ["1.544mbit", "1250mbit"]),
    ],
)
def test_what_has_one_meaning_is_read(name, typed, values):
    for loaded in (
        scenario(f"cpu: pi4\ntraffic: udp\n{name}: [{typed}]"),
        scenario("cpu: pi4\ntraffic: udp", f"{name}={typed}"),
    ):
        assert [case.settings()[name] for case in loaded.cases] == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HARDWARE % "1.2", ":1: .*like GHz.* 1200"),
        (HARDWARE % "1200000", ":1: .*like kHz.* 1200"),
        (HARDWARE % "1,2", ":1: .*comma"),
        (CREDITED + "wg_bench: {source: a, mbit_s: [1,150]}", ":3: .*comma.* 1150"),
        (CREDITED + "wg_bench: {source: a, mbit_s: 1.150}", ":3: .*dot.* 1150"),
        (CREDITED + "wg_bench: {source: a, mbit_s: 1.153}", ":3: .*like Gbit/s.* 1153"),
        (CREDITED + "tunnels: [{source: a, mbit_s: {AES-256-GCM: 0.11}}]", ":3: .*like Gbit/s.* 110"),
        (CREDITED + "tunnels: [{source: a, mbit_s: {AES-256-GCM: 85000}}]", ":3: .*like kbit/s.* 85"),
        (CREDITED + "tunnels: [{source: a, mbit_s: {AES-256-GCM: 85,5}}]", ":3: .*comma"),
        (CREDITED + "speeds: [{source: a, kb_s: {SHA1: {8192: 93}}}]", ":3: .*like MB/s.* 93000"),
        (CREDITED + "speeds: [{source: a, kb_s: {SHA1: {8192: 93446000}}}]", ":3: .*like B/s.* 93446"),
        (CREDITED + "speeds: [{source: a, signs_and_verifies_s: {RSA-2048: [99,4, 3517]}}]", ":3: .*comma"),
        (CREDITED + "tunnels:\n- source: a\n  mbit_s:\n    chacha: 90\n    CHACHA20-POLY1305: 50", ":7: .*twice"),
        (CREDITED + "speeds: [{source: a, kb_s: {SHA1: {1k: 9e4, 1024: 8e4}}}]", ":3: .*twice"),
        (CREDITED + "speeds: [{source: a, cycles_per_byte: {sha-1: 9, SHA1: 8}}]", ":3: .*twice"),
    ],
)
def test_a_profiles_figure_in_doubt_is_refused(text, message):
    with pytest.raises(InputError, match=f"mine.yaml{message}"):
        profile(text)


def test_a_profiles_figures_may_carry_their_units():
    assert [profile(HARDWARE % clock).mhz for clock in ("1200 MHz", "1.2GHz", "1.2e3")] == [1200] * 3
    file = profile(
        f"{CREDITED}tunnels: [{{source: a, mbit_s: {{AES-256-GCM: 85 Mbit/s}}}}]\n"
        "wg_bench: {source: a, mbit_s: [0.9 Gbit/s, 880]}\n"
        "speeds: [{source: a, kb_s: {SHA1: {1024: 93446.25k, 8192: 95 MB/s}}}]"
    ).file
    assert (file.tunnels[0].mbit_s, file.wg_bench[0].mbit_s) == ({"AES-256-GCM": 85}, [900, 880])
    assert file.speeds[0].kb_s == {"SHA1": {1024: 93446.25, 8192: 95000}}


def test_no_real_box_is_taken_for_a_wrong_unit():
    assert [found for cpu in whole_catalogue() for found in figures_in_other_units(cpu)] == []


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("estimate --set cipher=AES-128-GCM --set Cipher=chacha", "cipher is given twice"),
        ("estimate --set cpu=pi4 --cpu pi5", "cpu is given twice"),
        ("estimate --cpu pi44", '--cpu "pi44"'),
        ("estimate --set seconds=1,5", "Write 1.5"),
        ("advise --need 100 --clients 1.000", "1.000"),
        ("crypto --cpu pi4 --cpu pi5", "one CPU"),
        ("crypto --bytes 16,384", "comma"),
        ("profile new x --like pi4 --tunnel chacha=90 --tunnel CHACHA20-POLY1305=50", "given twice"),
        ("profile new x --like pi4 --wg-bench 1.020", "dot"),
        ("profile new x --like pi4 --tunnel chacha=90,5", "comma"),
        ("profile new x --core a53 --mhz 1.5", "GHz"),
        ("profile new x --core a53 --mhz nan", "cannot be read"),
        ("advise --need 1.000mbit", "dot"),
        ("gate quick --threshold 2,5%", "comma"),
        ("validate --seconds nan", "--seconds"),
        (f"advise --need 100 --clients {'9' * 400}", "1000000"),
        (f"model compare openvpn-data-cbc openvpn-data-aead --clients {'9' * 400}", "1000000"),
        (f"run quick --dry-run --jobs {'9' * 400}", "1024"),
    ],
    ids=lambda text: text[:40],
)
def test_a_command_line_in_doubt_is_refused(command, message):
    assert message in weaklink(*command.split(), expect=2).stderr
    assert not list(Path().iterdir())


def estimated_cpus(*arguments):
    return [case["cpu"] for case in json.loads(weaklink("estimate", "--json", *arguments).stdout)["cases"]]


@pytest.mark.parametrize("name", ["attic, v2.yaml", "[old] box.yaml", "a=b.yaml", "1,5.yaml"])
def test_a_file_may_have_any_name(name):
    Path(name).write_text("like: pi4")
    assert estimated_cpus("--cpu", name, "--cpu", "pi5,n100") == [name, "pi5", "n100"]
    assert estimated_cpus("--set", f"cpu={name}") == [name]


@pytest.mark.parametrize("name", ["pi4", "pentium4", "n100"])
def test_a_users_profile_wins_and_may_start_from_the_catalogue(name):
    Path(f"{name}.yaml").write_text(f"like: {name}\nhardware: {{mhz: 123}}")
    Path("child.yaml").write_text(f"like: {name}")
    assert estimated_cpus("--cpu", name.upper()) == [f"{name}.yaml"]
    assert "123 MHz" in weaklink("profile", "show", name).stdout
    assert load_cpu("child.yaml").mhz == 123


@pytest.mark.parametrize("name", ["pi3b-plus.yaml", "pi3b-plus.yml"])
def test_a_users_profile_wins_in_a_shipped_scenario_too(name):
    Path(name).write_text("like: pi3b-plus")
    assert set(estimated_cpus("quick")) == {name, "gx-412tc", "pentium4"}


@pytest.mark.parametrize("text", ["cpu: pi4", '{"CPU": "pi4"}', "config: vpn.conf", "description: x\ncipher: none"])
def test_a_scenario_is_never_taken_for_a_profile(text):
    Path("pi4.yaml").write_text(text)
    assert estimated_cpus("--cpu", "pi4") == ["pi4"]


def test_a_default_queue_is_as_good_as_none():
    assert scenario("cpu: pi4\nlink_queue: default").cases == scenario("cpu: pi4").cases
    assert [case.call for case in scenario("cpu: pi4\nlink_queue: [default, 90ms]").cases] == [True, True]


def test_an_exclusion_that_drops_nothing_is_named():
    Path("s.yaml").write_text("cpu: [pi4, pi5]\nexclude:\n  - {cpu: pi5}\n  - {cpu: pi4, auth: SHA1}\n  - {cpu: pi5}")
    for command in (["estimate"], ["run", "--dry-run"]):
        (warning,) = weaklink(*command, "s.yaml").stderr.splitlines()
        assert warning.startswith("Warning: s.yaml:4: entry 2 of exclude matches no case")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cpu: pi4\nlayout: server\nclient_ciphers: " + "none:" * 100_000 + "none", ":3: .*over 64 ciphers"),
        ("client\ndev tun\ndata-ciphers " + "?AES-265-GCM:" * 70_000, ":3: .*over 64 ciphers"),
        ("config openvpn a\n" + " list data_ciphers none\n" * 30_000, ":67: .*over 64 ciphers"),
        (
            "config openvpn a\n option dev tun\n option ca 'open\n" + f" option x {'ab ' * 1300}''\n" * 200,
            ":3: a quote is not closed",
        ),
    ],
    ids=["scenario", "config", "UCI list", "UCI quote"],
)
def test_input_past_a_limit_is_refused(text, message):
    Path("input").write_text(text)
    assert re.search(message, weaklink("estimate", "input", "--cpu", "pi4", expect=2).stderr)


def test_a_payload_is_read_once_whatever_its_names():
    for number in range(51):
        Path(f"{number}.bin").write_bytes(b"data")
    loaded = scenario(f"cpu: pi4\npayload: [{', '.join('./' * count + '0.bin' for count in range(60))}]")
    assert (len(loaded.cases), len(set(map(id, Catalogue(loaded.cases, loaded.files).payloads.values())))) == (60, 1)
    with pytest.raises(InputError, match="over 50 files"):
        scenario(f"cpu: pi4\npayload: [{', '.join(f'{number}.bin' for number in range(51))}]")
