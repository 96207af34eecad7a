"""Every shipped profile is sourced and plausible, and the constants are those that the reports give."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import scenario, weaklink

from weaklink.cpu import kernel_vpns
from weaklink.cpu.blind import blind_test, without_tunnels
from weaklink.cpu.cores import HANDLING
from weaklink.cpu.curve import cost_at
from weaklink.cpu.load import load_cpu, whole_catalogue
from weaklink.cpu.ranges import RANGES
from weaklink.scenario.cpu_names import bare, catalogue_files, catalogue_name

each_cpu = pytest.mark.parametrize("name", catalogue_files())


@each_cpu
def test_sources(name):
    file = load_cpu(name).file
    cited = {series.source for found in file.series().values() for series in found}
    assert file.title and file.description
    assert cited and cited == file.sources.keys()
    assert all(source.credit and source.url[:4] in ("http", "") for source in file.sources.values())
    assert any(source.url for source in file.sources.values()) or file.tunnels


@each_cpu
def test_plausibility(name):
    cpu = load_cpu(name)
    usual = cpu.core.costs(cpu.mhz, cpu.instructions, cpu.core.mbit_s_per_ghz, HANDLING)
    assert 300 <= cpu.mhz <= 5000
    assert 1 / 3 < cost_at(cpu.costs["tunnel"]) / cost_at(usual["tunnel"]) < 3
    assert 1 / 2.5 < cpu.wg_bench_mbit_s / (cpu.core.mbit_s_per_ghz * cpu.cores * cpu.mhz / 1000) < 2.5
    # AES instructions are claimed exactly where the figures show them.
    assert (cpu.costs["AES-128-CBC"][1] * cpu.mhz / 1000 < 9) == ("aes" in cpu.instructions)
    for mode in ("CBC", "GCM"):
        short, long = (cost_at(cpu.costs[f"AES-{bits}-{mode}"]) for bits in (128, 256))
        assert 0.9999 <= long / short <= 1.4001


def test_no_two_cpus_share_a_name():
    names = [(bare(name), cpu.name) for cpu in whole_catalogue() for name in (cpu.name, cpu.title, *cpu.file.names)]
    assert len({name for name, _ in names}) == len(set(names))


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("APU2", "gx-412tc"),
        ("Flint 2", "mt7986"),
        ("pi_zero_2w", "pi-zero-2w"),
        ("Pi3B+", "pi3b-plus"),
        ("N100", "n100"),
    ],
)
def test_a_cpu_answers_to_its_boxes(typed, name):
    assert (catalogue_name(typed), scenario(f"cpu: {typed}").cases[0].cpu) == (name, name)


def test_a_users_own_file_comes_before_the_catalogue_unless_it_is_a_scenario():
    Path("n100.yaml").write_text("like: pi4")
    Path("apu2.yaml").write_text("cpu: apu2")
    assert [case.cpu for case in scenario("cpu: [n100, apu2]").cases] == ["n100.yaml", "gx-412tc"]
    assert "Borrows from pi4" in weaklink("profile", "show", "n100").stdout


def test_the_list_can_be_searched():
    assert [cpu["name"] for cpu in json.loads(weaklink("list", "Flint", "2", "--json").stdout)["cpus"]][-1] == "mt7986"
    assert len(weaklink("list").stdout.splitlines()) < 50
    assert "Did you mean flint2" in weaklink("list", "flimt2", expect=2).stderr


@pytest.fixture(scope="module")
def blind():
    return blind_test(whole_catalogue())


def test_the_shipped_constants_are_those_of_the_blind_test(blind):
    assert blind.handling == HANDLING
    assert blind.ranges.items() <= RANGES.items()
    assert round(blind.wireguard_per_wg_bench, 2) == kernel_vpns.WIREGUARD_PER_WG_BENCH
    assert round(blind.dco_per_wireguard, 2) == kernel_vpns.DCO_PER_WIREGUARD


@pytest.mark.parametrize("name", ["mt7981", "pi4-32bit", "pentium4"])
def test_a_left_out_cpus_figures_have_no_say_in_its_prediction(blind, name):
    def with_halved_figures(cpu):
        halved = [
            each.model_copy(update={"mbit_s": {pair: rate / 2 for pair, rate in each.mbit_s.items()}})
            for each in cpu.file.tunnels
        ]
        return replace(cpu, file=cpu.file.model_copy(update={"tunnels": halved})) if cpu.name == name else cpu

    def predictions(test):
        return [(trial.cpu == name, trial.predicted_mbit_s) for trial in test.predictions["estimated"]]

    changed = predictions(blind_test(list(map(with_halved_figures, whole_catalogue()))))
    assert all((before == after) == before[0] for before, after in zip(predictions(blind), changed, strict=True))


def test_a_parents_tunnels_are_left_out_too():
    assert not without_tunnels(load_cpu("pi4"), HANDLING).parent.file.tunnels


def test_validate_blind_prints_each_error(blind):
    found = json.loads(weaklink("validate", "--blind", "--json", expect=(0, 1)).stdout)
    assert sum(each["kind"] == "estimated" for each in found["reports"]) == len(blind.predictions["estimated"])
