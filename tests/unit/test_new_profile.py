import contextlib
import json
from pathlib import Path

import pytest
from helpers import FIXTURES, weaklink
from hypothesis import given, strategies

from weaklink.cpu.curve import cost_at
from weaklink.cpu.identify import entry_named_in
from weaklink.cpu.load import load_cpu
from weaklink.cpu.payload import built_in_payload
from weaklink.errors import InputError
from weaklink.tools.openssl import parse_speed, parse_speeds
from weaklink.tools.probe import parse_probe
from weaklink.tools.speed_runs import TimedAlgorithm

HEADER = "type             16 bytes     64 bytes    256 bytes   1024 bytes   8192 bytes\n"
ROW = "      10000.00k    20000.00k    28000.00k    30000.00k    31000.00k\n"
TABLE = f"{HEADER}aes-256-cbc{ROW}"
PROGRESS = "Doing aes-256-cbc for 3s on 1024 size blocks: 87890 aes-256-cbc's in 3.00s"


@pytest.mark.parametrize(
    "paste",
    [
        TABLE,
        "\n".join(" ".join(line.split()) for line in TABLE.splitlines()),
        "".join(
            f"> | {'|'.join(line.replace(' bytes', '_bytes').split())} |\n".replace("_", " ")
            for line in TABLE.splitlines()
        ),
        TABLE.replace(".00k", ",00k"),
        TABLE.replace("30000.00k", "30000000.00"),
        TABLE + f"aes-256-cbc{ROW.replace('30000', '29000')}aes-256-cbc{ROW.replace('30000', '36000')}",
        f"OpenSSL 1.1.1k\n{TABLE}",
        PROGRESS,
        f"\x1b[1m{HEADER}\x1b[0;32maes-256-cbc{ROW}",
        "Doing AES-256-CBC ops for **3s** on 1024 size blocks: **87890** AES-256-CBC ops in **3.00s**",
        "+DT:aes-256-cbc:3:1024\n+R:87890:aes-256-cbc:3.000000\n+H:1024\n+F:22:aes-256-cbc:30000000.00",
        "$ openssl speed -multi 2 -evp aes-256-cbc\nevp 20000.00k 40000.00k 56000.00k 60000.00k 62000.00k",
        "Forked child 0\nForked child 1\nGot: +H:1024 from 0\nGot: +F:22:aes-256-cbc:30000000.00 from 0\nevp 60000.00k",
    ],
)
def test_one_speed_in_every_form(paste):
    assert parse_speed(paste, "paste").bytes_s[TimedAlgorithm("AES-256-CBC")][1024] == pytest.approx(30e6, rel=1e-4)


def test_names_mean_what_openssl_meant():
    names = ["aes-128 cbc", "des ede3", "blowfish cbc", "rmd160", "id-aes128-GCM", "hmac(md5)", "chacha20", "ghash"]
    speeds = parse_speed(HEADER + "".join(name + ROW for name in names), "paste")
    usual = map(TimedAlgorithm, ["DES-EDE3-CBC", "BF-CBC", "RIPEMD160", "AES-128-GCM"])
    assert list(speeds.bytes_s) == [TimedAlgorithm("AES-128-CBC", without_aes_instructions=True), *usual]
    assert list(parse_speed(f"sha1{ROW}", "paste").bytes_s) == [TimedAlgorithm("SHA1", vague=True)]


def test_signatures():
    paste = (
        "rsa 2048 bits 0.010000s 0.000250s    100.0   4000.0\n"
        "rsa  4096 bits 0.100000s 0.001000s 0.001100s 0.110000s 10.0 1000.0 909.1 9.1\n"
        " 256 bits ecdsa (nistp256)   0.0002s   0.0005s   5000.0   2000.0\n"
    )
    expected = {"RSA-2048": (100, 4000), "RSA-4096": (10, 1000), "ECDSA-P256": (5000, 2000)}
    assert parse_speed(paste, "paste").signs_and_verifies_s == expected


@pytest.mark.parametrize(
    ("paste", "message"),
    [
        (PROGRESS.replace("3.00s", "0.04s"), "paste:1: .* offloaded"),
        (TABLE.replace("28000", "-28000"), "paste:2: a speed cannot be negative"),
        (TABLE.replace("31000.00k", "infk"), "paste:2: no single core"),
        (TABLE.replace("31000", "239000"), "paste:2: .* offloaded"),
        (TABLE.replace("31000.00k", ""), "paste:2: these 4 figures match no header"),
        (TABLE.replace("k", ""), "paste:2: .* lost its unit"),
        (TABLE.replace("31000.00k", "31000.00"), "paste:2: .* lost its unit"),
        (f"evp{ROW}", "paste:1: .* command line"),
    ],
)
def test_figures_that_cannot_be_right(paste, message):
    with pytest.raises(InputError, match=message):
        parse_speed(paste, "paste")


@given(strategies.data())
def test_a_mangled_paste_gives_figures_or_a_clear_error(data):
    lines = data.draw(strategies.lists(strategies.sampled_from((FIXTURES / "probe.txt").read_text().splitlines())))
    cut = "\n".join(line[: data.draw(strategies.integers(0, 160))] for line in lines)
    with contextlib.suppress(InputError):
        assert all(rate > 0 for rates in parse_speed(cut, "paste").bytes_s.values() for rate in rates.values())
        assert all(rate > 0 for rate in parse_probe(cut, "paste").tunnel_mbit_s.values())


def test_a_probes_tunnel_counts_payload_and_the_share_of_a_core():
    text = (
        "probe: busy 0 10.00 500000000 12.00\nprobe: tunnel none/none 5 0 0 1000000005 14520000 10000\nprobe: port -1"
    )
    probed = parse_probe(text, "paste")
    assert (probed.tunnel_mbit_s, probed.port_mbit_s) == ({"none/none": pytest.approx(14 * 8 / 4)}, None)


def test_a_profile_from_a_probe():
    made = json.loads(weaklink("profile", "new", "box", "--speed", FIXTURES / "probe.txt", "--json").stdout)
    assert (made["hardware"]["cores"], made["costs"][0]["estimate"]) == (2, "")
    assert "aes" in made["hardware"]["instructions"]
    assert "CHACHA20-POLY1305" in weaklink("profile", "show", "box").stdout
    assert "box.yaml" in weaklink("run", "quick", "--cpu", "box", "--dry-run", "--json").stdout
    assert "never overwritten" in weaklink("profile", "new", "box", "--speed", FIXTURES / "probe.txt", expect=2).stderr


@pytest.mark.parametrize(("slowed", "is_firm"), [(["1830978.69k"], True), (["1830978.69k", "1833667.97k"], False)])
def test_a_probe_outlasts_one_busy_moment_and_names_a_busy_box(slowed, is_firm):
    text = (FIXTURES / "probe.txt").read_text()
    for speed in slowed:  # of AES-128-GCM, in each round
        text = text.replace(speed, "600000.00k")
    Path("probe.txt").write_text(text)
    done = weaklink("profile", "new", "box", "--speed", "probe.txt", "--json")
    costs = {cost["name"]: cost["estimate"] for cost in json.loads(done.stdout)["costs"]}
    assert not any(costs[name] for name in ("tunnel", "CHACHA20-POLY1305", "SHA256"))
    assert (not costs["AES-128-GCM"], "Probe it when idle" not in done.stderr) == (is_firm, is_firm)


def test_a_profile_from_a_paste_and_a_tunnel():
    Path("speed.txt").write_text(f"{HEADER}aes-256-gcm{ROW}")
    new = ["profile", "new", "box", "--speed", "speed.txt", "--like", "pi4"]
    assert "only 248 Mbit/s" in weaklink(*new, "--tunnel", "AES-256-GCM=300", expect=2).stderr
    weaklink(*new, "--tunnel", "aes256-gcm=60")
    cpu = load_cpu("box.yaml")
    ((case, rate),) = cpu.file.tunnels[0].cases("box")
    assert 8e-6 / cpu.seconds_per_byte(case, built_in_payload("random"), "send") == pytest.approx(rate, rel=0.01)
    assert (rate, cpu.cores) == (60, 4)
    Path("speed.txt").write_text("cpu: pi4\n")
    assert "holds no speed" in weaklink("profile", "new", "other", "--speed", "speed.txt", expect=2).stderr


def row(name, kb_s, label=""):
    return f"{HEADER}{name} {f'{kb_s:.2f}k ' * 5}{label}\n"


COMMAND = "openssl speed -evp aes-256-cbc\n"
NO_AES = "OPENSSL_ia32cap='~0x200000200000000'"
CPUINFO = "CPUINFO: OPENSSL_armcap="
AES, SOFT_AES = TimedAlgorithm("AES-256-CBC"), TimedAlgorithm("AES-256-CBC", without_aes_instructions=True)
FAST, SLOW = row("aes-256-cbc", 900_000), row("aes-256-cbc", 90_000)


@pytest.mark.parametrize(
    ("paste", "kb_s", "note"),
    [
        (f"{NO_AES} {COMMAND}{SLOW}{COMMAND}{FAST}", {SOFT_AES: 90_000, AES: 900_000}, "masked"),
        (
            f"export {NO_AES}\n{COMMAND}{SLOW}unset OPENSSL_ia32cap\n{COMMAND}{FAST}",
            {SOFT_AES: 90_000, AES: 900_000},
            "masked",
        ),
        (f"{COMMAND}{FAST}OPENSSL_armcap=1 {COMMAND}{SLOW}", {AES: 900_000, SOFT_AES: 90_000}, "masked"),
        (f"{CPUINFO}0xbd\n{FAST}{PROGRESS}\n{CPUINFO}0x1 env:1\n{SLOW}", {AES: 900_000, SOFT_AES: 90_000}, "masked"),
        (f"{COMMAND}{SLOW}OPENSSL_ia32cap=:~0x20 {COMMAND}{row('aes-256-cbc', 80_000)}", {AES: 90_000}, "masked"),
        (
            row("aes-256-cbc", 700_000, "(Cortex-A55)") + row("aes-256-cbc", 900_000, "(Cortex-A76)"),
            {AES: 900_000},
            "a55",
        ),
        (row("aes-256-cbc", 750_000) + FAST, {AES: 900_000}, "too far off to be a repeat"),
        (f"taskset -c 5 {COMMAND}{FAST}taskset -c 0 {COMMAND}{SLOW}", {AES: 900_000}, "cpu 0"),
        (
            f"{COMMAND}{SLOW}openssl speed -multi 4 -evp aes-256-cbc\nevp{' 200000.00k' * 5}",
            {AES: 90_000},
            "several cores",
        ),
    ],
)
def test_unlike_runs_are_kept_apart(paste, kb_s, note):
    speeds = parse_speed(paste, "paste")
    assert {each: rates[1024] / 1000 for each, rates in speeds.bytes_s.items()} == kb_s
    assert note in " ".join(speeds.notes)


def test_two_files_for_one_cipher_are_not_averaged():
    speeds = parse_speeds({"old.txt": FAST, "new.txt": SLOW})
    assert speeds.bytes_s[AES][1024] == 90e6
    assert "from new.txt:2 (90,000 kB/s) and not from old.txt:2" in speeds.notes[0]


def made_from(paste, *options, name="box"):
    Path("paste.txt").write_text(paste)
    return json.loads(weaklink("profile", "new", name, "--speed", "paste.txt", "--json", *options).stdout)


def test_a_whole_sbc_bench_log_states_its_cpu():
    made = made_from(
        "sbc-bench v0.9.9 A board (Mon, 1 Jan 2024)\nLinux 6.1 (board) 01/01/24 _aarch64_ (6 CPU)\n"
        "Checking cpufreq OPP for cpu0-cpu3 (Cortex-A53):\nCpufreq OPP: 1416    Measured: 1412 (1412.1/1412.0/1411.9)\n"
        "Checking cpufreq OPP for cpu4-cpu5 (Cortex-A73):\nCpufreq OPP: 2016    Measured: 1990 (1990.1/1990.0/1989.9)\n"
        f"{row('aes-256-cbc', 600_000)}{FAST}Flags: fp asimd evtstrm aes pmull sha1 sha2 crc32\n"
    )
    facts = [made["hardware"][name] for name in ("core", "cores", "mhz", "assumed")]
    assert facts == ["cortex-a73", 2, 1990, ["port"]]
    assert "box itself" not in json.dumps(made["sources"])


def test_hardware_aes_alone_says_nothing_of_a_packet():
    slow, fast = (made_from(row("aes-128-gcm", kb_s), name=f"b{kb_s}") for kb_s in (400_000, 1_600_000))
    assert slow["costs"][0] == fast["costs"][0]
    assert {"core", "mhz"} <= set(fast["hardware"]["assumed"])
    assert "Which CPU is it?" in " ".join(fast["notes"])
    assert "MHz (assumed)" in weaklink("profile", "show", "b400000").stdout
    assert "guessed" in weaklink("estimate", "--cpu", "b400000").stdout
    costs = load_cpu("b1600000.yaml").costs
    assert 1 <= cost_at(costs["AES-256-GCM"]) / cost_at(costs["AES-128-GCM"]) <= 1.4001


def test_an_old_table_cannot_tell_of_aes_instructions():
    made = made_from(row("aes-128 cbc", 17_000) + row("sha1", 150_000))
    assert "aes" not in made["hardware"]["instructions"]
    assert "cannot tell whether the box has AES instructions" in " ".join(made["notes"])


def test_an_engines_speeds_are_met_and_named():
    made = made_from(f"{HEADER}aes-128-cbc 1000.00k 3900.00k 13800.00k 39000.00k 84000.00k")
    assert "crypto engine" in " ".join(made["notes"])
    assert 1024e6 / cost_at(load_cpu("box.yaml").costs["AES-128-CBC"], 1024) == pytest.approx(39_000, rel=0.05)


def test_a_tunnel_alone_starts_from_the_catalogue():
    made = json.loads(weaklink("profile", "new", "my-flint2", "--tunnel", "AES-256-GCM=200", "--json").stdout)
    (expected,) = json.loads(weaklink("estimate", "--cpu", "flint2", "--json").stdout)["cases"]
    assert (made["like"]["cpu"], made["forecasts"][0]["mbit_s"]) == ("mt7986", 200)
    assert made["forecasts"][0]["predicted_mbit_s"] == pytest.approx(expected["mbit_s"])
    said = weaklink("profile", "new", "other", "--core", "mips-24k", "--mhz", "400", "--tunnel", "chacha=9").stdout
    assert "the catalogue predicted" in said
    assert "Say something of the box" in weaklink("profile", "new", "nothing", expect=2).stderr


_WORDS = [
    *TABLE.split(),
    *PROGRESS.split(),
    *NO_AES.split("="),
    "\n",
    "\n",
    "openssl speed",
    "-multi",
    "+F:",
    "0",
    "(",
    "=",
]


@given(strategies.lists(strategies.sampled_from(_WORDS) | strategies.text(max_size=5), max_size=60))
def test_any_text_gives_speeds_or_a_clear_error(words):
    try:
        assert all(
            rate > 0 for rates in parse_speed(" ".join(words), "paste").bytes_s.values() for rate in rates.values()
        )
    except InputError as error:
        assert str(error).startswith("paste:")


@pytest.mark.parametrize(
    ("model", "name"),
    [
        ("raspberry pi 3 model b plus rev 1.3", "pi3b-plus"),
        ("intel(r) celeron(r) cpu j1900 @ 1.99ghz", "celeron-j1900"),
        ("mediatek mt7621 ver:1 eco:3", "mt7621"),
        ("xunlong orange pi 4", None),
    ],
)
def test_a_model_line_finds_its_entry(model, name):
    assert getattr(entry_named_in([model]), "name", None) == name
