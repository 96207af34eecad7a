import contextlib
import json
from pathlib import Path

import jsonschema
import pytest
import yaml
from helpers import ROOT, scenario
from hypothesis import example, given
from hypothesis import strategies as st

from weaklink.errors import InputError
from weaklink.inputs import load_scenario
from weaklink.resources import shipped
from weaklink.scenario.case import MEASURED, MODELLED, SETTINGS, Case, having, shown
from weaklink.scenario.feasibility import why_impossible
from weaklink.scenario.schema import scenario_schema
from weaklink.scenario.settings import OPTIONS


def test_defaults():
    loaded = scenario("cpu: pi4")
    assert (loaded.seconds, loaded.repeats) == (None, None)
    assert loaded.cases == [Case("pi4", cipher="AES-256-GCM", auth=None, dev="tun", datagram_bytes=None)]


def test_every_setting_says_where_its_cost_comes_from():
    origins = [having(trait) for trait in (MODELLED, MEASURED)]
    assert sorted(name for names in origins for name in names) == sorted(SETTINGS)


def test_durations_and_rates_are_numbers():
    (case,) = scenario("cpu: host\nlink_rate: 1gbit/50mbit\nlink_delay: 20ms\nlink_loss: 0.5%").cases
    assert (case.link_rate.down, case.link_rate.up, case.link_delay.seconds, case.link_loss.percent) == (
        1000,
        50,
        0.02,
        0.5,
    )
    assert Case.from_settings(case.settings()) == case


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("cipher: aes256-gcm", "AES-256-GCM"),
        ("cipher: ChaCha20_Poly1305", "CHACHA20-POLY1305"),
        ("Cipher: None", "none"),
        ("compression: no", "none"),
        ("compression: LZ4 v2", "lz4-v2"),
        ("link_rate: 1 Gbit/s", "1000mbit"),
        ("link-rate: 1gbit", "1000mbit"),
        ("link_rate: 100 Mbit/s / 20 Mbit/s", "100mbit/20mbit"),
        ("link_rate: 100/20 Mbps", "100mbit/20mbit"),
        ("link_rate: 512kbit", "0.512mbit"),
        ("link_delay: 0.02 s", "20ms"),
        ("link_delay: 0", "0ms"),
        ("link_loss: .5 %", "0.5%"),
        ("sndbuf: 512K", 524288),
        ("sndbuf: 0", None),
        ("mssfix: 0", 0),
        ("mssfix: 1400  MTU", "1400 mtu"),
        ("mssfix: 1400 bytes", 1400),
        ("mssfix: 0 fixed", 0),
        ("tun_mtu: default", None),
        ("fast_io: Yes", True),
        ("peer_cpu: Pi3B+", "pi3b-plus"),
        ("payload: Zeros", "zero"),
    ],
)
def test_values_as_people_type_them(line, value):
    name = line.partition(":")[0].lower().replace("-", "_")
    assert scenario(f"cpu: host\n{line}").cases[0].settings()[name] == value


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_windows_saves_them(encoding):
    Path("s.yaml").write_bytes("description: café\r\ncpu: PI4\r\nrepeats: 5\r\n".encode(encoding))
    loaded = load_scenario("s.yaml")
    assert (loaded.description, loaded.cases[0].cpu, loaded.repeats) == ("café", "pi4", 5)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("cipher: AES-265-GCM", 'home.yaml:2: cipher "AES-265-GCM" is unknown. Did you mean AES-256-GCM?'),
        ("cipher:\n  - none\n  - BF-CBX", "home.yaml:4: .* Did you mean BF-CBC"),
        ("ciphre: none", "home.yaml:2: .* Did you mean cipher"),
        ("cpu: pi4", "home.yaml:2: .*repeated"),
        ("CPU: pi4", "home.yaml:2: cpu is repeated"),
        ("peer_cpu: pentum4", "home.yaml:2: .* Did you mean pentium4"),
        ("tunnels: 65", "home.yaml:2: .* 0 to 64"),
        ("tunnels: 1.5", "home.yaml:2: .*whole number"),
        ("seconds: nan", "home.yaml:2: seconds"),
        ("seconds: [1, 2]", "home.yaml:2: seconds takes a single value"),
        ("link_rate: 100", "home.yaml:2: .*with a unit"),
        ("link_rate: 10 MB/s", "home.yaml:2: .*bytes per second"),
        ("link_delay: 20", "home.yaml:2: .*like 20ms"),
        ("cipher: none, BF-CBC", "home.yaml:2: .*write a list"),
        ("cipher: []", "home.yaml:2: .*empty list"),
        ("cipher:", "home.yaml:2: cipher has no value"),
        ("cipher: [none", "home.yaml:2: .*not valid YAML"),
        ("cipher:\n\t- none", "home.yaml:3: .*spaces, not tabs"),
        ("exclude:\n  - seconds: 1", "home.yaml:3: .*not a key here"),
        ("exclude: [{cpu: host}]", "drops every case"),
        ("---\ncpu: pi4", "home.yaml:3: a second document"),
        ("payload: /etc/passwd", "home.yaml:2: .*outside"),
        ("payload: missing.bin", "home.yaml:2: .*not a file"),
    ],
)
def test_errors_name_file_line_and_cure(lines, message):
    with pytest.raises(InputError, match=message):
        scenario(f"cpu: host\n{lines}\n")


def test_a_cut_utf_16_file_is_refused():
    Path("s.yaml").write_bytes("cpu: pi4\n".encode("utf-16")[:-1])
    with pytest.raises(InputError, match="cut short"):
        load_scenario("s.yaml")


def test_a_link_cannot_lead_out_of_the_folder():
    Path("data.bin").symlink_to("/etc/passwd")
    with pytest.raises(InputError, match="outside"):
        scenario("cpu: host\npayload: data.bin")


def test_aead_cases_collapse():
    cases = scenario("cpu: host\ncipher: [AES-128-GCM, AES-128-CBC]\nauth: [SHA1, SHA256]").cases
    assert [(case.cipher, case.auth) for case in cases] == [
        ("AES-128-GCM", None),
        ("AES-128-CBC", "SHA1"),
        ("AES-128-CBC", "SHA256"),
    ]


def test_extra_cases_exclude_and_overrides():
    text = "cpu: [pi4, pi5]\nextra_cases:\n  - {proto: tcp, streams: 2}\nexclude:\n  - {cpu: pi5, proto: tcp}"
    assert [(case.cpu, case.proto) for case in scenario(text).cases] == [("pi4", "udp"), ("pi5", "udp"), ("pi4", "tcp")]
    assert {case.streams for case in scenario(text, "streams=3,4").cases} == {3, 4}


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        ("keying: static", "AES-256-GCM needs keying: tls"),
        ("proto: tcp\nfragment: 1300", "only with proto: udp"),
        ("layout: bond\ndev: tun", "needs dev: tap"),
        ("pinned: false", "migration or NUMA"),
        ("tunnels: 64\nstreams: 32", "at most 256 flows"),
        ("client_ciphers: none", "needs layout: server"),
    ],
)
def test_impossible_combinations(lines, reason):
    assert reason in why_impossible(scenario(f"cpu: pi4\n{lines}").cases[0])


def test_oversized_input_is_refused():
    many = list(range(600, 700))
    with pytest.raises(InputError, match="1,000,000 cases"):
        scenario(f"cpu: host\ntun_mtu: {many}\nmssfix: {many}\npath_mtu: {many}")
    bomb = "a0: &a0 [x, x, x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}, *a{n}]\n" for n in range(40))
    with pytest.raises(InputError, match="aliases expanded"):
        scenario(bomb)
    with pytest.raises(InputError, match="nest"):
        scenario("cpu: " + "[" * 5000)
    Path("big.yaml").write_text("cpu: host\n" + "#" * 1_000_000)
    with pytest.raises(InputError, match="over 1 MB"):
        load_scenario("big.yaml")


@given(st.sampled_from([*SETTINGS, *OPTIONS, "exclude", "extra_cases"]), st.text(max_size=30))
@example("peer_cpu", "{")
def test_any_text_gives_cases_or_a_placed_error(name, text):
    try:
        assert scenario(f"cpu: host\n{name}: {text}").cases
    except InputError as error:
        assert str(error).startswith("home.yaml:")


@given(st.sampled_from(list(SETTINGS)), st.from_regex(r"\A[0-9]{1,4}(\.5)? ?(k|ms|%|mbit|gbit/20mbit)?\Z"))
def test_canonical_values_read_back_as_themselves(name, text):
    with contextlib.suppress(ValueError):
        value = SETTINGS[name].parse(text)
        assert SETTINGS[name].parse(shown(value) or "default") == value


@pytest.mark.parametrize("name", shipped("scenarios"))
def test_shipped_scenarios_load_and_match_the_schema(name):
    assert load_scenario(name).description
    jsonschema.validate(yaml.safe_load(shipped("scenarios")[name].read_text()), scenario_schema())


def test_the_published_schema_is_current_and_strict():
    assert json.loads((ROOT / "docs" / "scenario.schema.json").read_text()) == scenario_schema()
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"cpu": "host", "cipher": ["AES-265-GCM"]}, scenario_schema())


def test_the_pentium4_study_has_all_its_cases():
    assert len(load_scenario("pentium4-study").cases) == 16 * 9 * 2 * 2
