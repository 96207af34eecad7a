"""`gate --base-ref`, on real git repositories and the stand-in."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers import weaklink
from repositories import TUNING, Repository, site
from stand_in import StandIn

pytestmark = pytest.mark.usefixtures("no_charts")
SLOWER = "data-ciphers AES-256-GCM"
SITES = """extra_cases:
  - {config: sites/00.conf, cpu: pi3b-plus, link_rate: 500mbit}
  - {config: sites/01.conf, cpu: mt7621}
"""


@pytest.fixture
def repository(monkeypatch):
    made = Repository("repository").with_sites(3)
    made.commit({".gitignore": "results\nbuilt\n"})
    monkeypatch.chdir(made.folder)
    return made


def gate(*arguments, expect, ref="HEAD", labs=None, cpu="--cpu=mt7621"):
    command = ["gate", "--base-ref", ref, *(arguments or ["sites/*.conf"]), "--json", *filter(None, [cpu])]
    done = weaklink(*command, expect=expect, labs=labs or StandIn())
    return json.loads(done.stdout) if done.stdout else done.stderr


def verdicts(result):
    return {case["file"]: case["verdict"] for case in result["cases"]}


def note_on(result, file):
    return " | ".join(case["note"] for case in result["cases"] if case["file"] == file)


def test_unchanged_files_need_no_lab(repository):
    result = gate(expect=0, labs=(labs := StandIn()))
    assert (len(result["cases"]), result["changed_files"], labs.started) == (3, [], [])


def test_files_with_the_same_settings_are_measured_once(repository):
    repository.write({"shared/tuning.conf": SLOWER})
    gate("sites/00.conf", expect=1, labs=(once := StandIn()))
    result = gate("sites/*.conf", "--junit", "results/junit.xml", expect=1, labs=(labs := StandIn()))
    assert (set(verdicts(result).values()), result["changed_files"]) == ({"regression"}, ["shared/tuning.conf"])
    assert len(labs.plans) == len(once.plans)
    failed = ElementTree.parse("results/junit.xml").findall(".//testcase[failure]")
    assert [case.get("file") for case in failed] == [f"sites/0{each}.conf" for each in range(3)]


def test_the_working_tree_and_the_index_stay_as_they_were(repository):
    repository.write({"sites/00.conf": site(0, "verb 2")})
    repository.git("add", "sites/00.conf")
    repository.write({"sites/01.conf": None, "sites/one.conf": site(1)})

    def everything():
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in Path().rglob("*") if path.is_file()}

    before = everything()
    gate("sites/*.conf", "--out", "../out", expect=0)
    assert everything() == before


@pytest.mark.parametrize("names", [["sites/*.conf"], ["sites/01.conf"], ["elsewhere/one.ovpn"]])
@pytest.mark.parametrize("is_staged", [False, True])
def test_a_rename_is_followed(repository, names, is_staged):
    repository.write({"sites/01.conf": None, "elsewhere/one.ovpn": site(1, SLOWER)})
    if is_staged:
        repository.git("add", "--all")
    result = gate(*names, expect=1)
    assert verdicts(result)["elsewhere/one.ovpn"] == "regression"
    assert "renamed from sites/01.conf" in note_on(result, "elsewhere/one.ovpn")


@pytest.mark.parametrize("names", [["sites/*.conf"], ["sites/00.conf", "sites/02.conf", "sites/09.conf"]])
def test_new_and_removed_files_are_named(repository, names):
    repository.write({"sites/01.conf": None, "sites/09.conf": site(9, SLOWER)})
    result = gate(*names, expect=0)
    assert (note_on(result, "sites/01.conf"), note_on(result, "sites/09.conf")) == (
        "removed",
        "new, so it only had to run",
    )


def test_a_new_file_has_to_run(repository):
    repository.write({"sites/09.conf": "dev tun\nsecret k\ncipher AES-256-GCM\n"})
    assert verdicts(gate(expect=1))["sites/09.conf"] == "failed"


def test_a_missing_commit_is_no_pass_and_its_cure_works(repository, monkeypatch):
    base = repository.git("rev-parse", "HEAD")
    repository.commit({"shared/tuning.conf": SLOWER})
    monkeypatch.chdir(Repository("../shallow", cloned_from=repository, options=["--depth=1"]).folder)
    for ref in (base, "HEAD~1"):
        subprocess.run(re.search("`(.*)`", gate(ref=ref, expect=2))[1], shell=True, check=True)
        gate(ref=ref, expect=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["nothing/*.conf"], "No file matches"), (["sites/77.conf"], "There is no"), (["sites"], "is a folder")],
)
def test_a_name_that_leads_nowhere_is_no_pass(repository, arguments, message):
    assert message in gate(*arguments, expect=2)
    assert "is empty" in gate(ref="", expect=2)


@pytest.mark.parametrize("way", ["an absolute path", "a link"])
def test_todays_file_never_stands_in_for_the_bases(repository, way):
    tuning = Path("shared/tuning.conf").absolute()
    Path("link").symlink_to(tuning)
    repository.commit({"a.conf": f"client\ndev tun\nconfig {tuning if way == 'an absolute path' else 'link'}\n"})
    repository.write({"shared/tuning.conf": SLOWER})
    gate("a.conf", expect=1)


def test_what_git_ignores_has_no_base(repository):
    repository.write({"built/a.conf": site(5)})
    assert "git ignores" in note_on(gate("built/a.conf", expect=4), "built/a.conf")
    repository.commit({"box.yaml": "cpu: pi4\nconfig: built/a.conf"})
    assert "the base cannot be read: box.yaml:2" in note_on(gate("box.yaml", expect=4), "box.yaml")


def test_a_pattern_may_match_what_the_others_include(repository):
    result = gate("**/*.conf", expect=0)
    assert (len(result["cases"]), "shared/tuning.conf" in result["warnings"][0]) == (3, True)


def test_curing_a_broken_base_is_a_pass(repository):
    repository.commit({"sites/00.conf": site(0, "data-ciphers AES-265-GCM")})
    gate(expect=2)
    repository.write({"sites/00.conf": site(0)})
    assert "the base was broken (sites/00.conf:6" in note_on(gate(expect=0), "sites/00.conf")


def test_a_sparse_checkout_removes_nothing(repository):
    repository.git("sparse-checkout", "set", "shared")
    assert set(verdicts(gate(expect=4)).values()) == {"inconclusive"}


def test_a_submodule_is_compared_too(repository, monkeypatch):
    shared = Repository("../submodule")
    shared.commit({"tuning.conf": TUNING, "hub.conf": "client\ndev tun\nconfig tuning.conf\n"})
    repository.git("rm", "-r", "shared")
    repository.git("submodule", "add", f"file://{shared.folder}", "shared")
    base = repository.commit()
    gate(expect=0)
    shared.commit({"tuning.conf": SLOWER})
    repository.git("submodule", "update", "--remote")
    repository.commit()
    assert set(verdicts(gate("sites/00.conf", "shared/hub.conf", ref=base, expect=1)).values()) == {"regression"}

    shallow = Repository("../shallow", cloned_from=repository, options=["--recurse-submodules", "--shallow-submodules"])
    monkeypatch.chdir(shallow.folder)
    note = note_on(gate("sites/00.conf", "shared/hub.conf", "--accept-untested", ref=base, expect=4), "shared/hub.conf")
    subprocess.run(re.search("`(.*)`", note)[1], shell=True, check=True)
    gate("shared/hub.conf", ref=base, expect=1)

    shallow.git("submodule", "deinit", "shared")
    assert "submodules: recursive" in gate(ref="HEAD", expect=4)["warnings"][0]
    assert "not checked out" in note_on(gate("shared/*.conf", ref=base, expect=4), "shared/hub.conf")


def test_a_scenario_lists_its_sites(repository):
    repository.commit({"sites.yaml": SITES})
    cases = json.loads(weaklink("run", "sites.yaml", "--dry-run", "--json").stdout)["cases"]
    assert [(case["cpu"], case["cipher"][:6]) for case in cases] == [("pi3b-plus", "CHACHA"), ("mt7621", "CHACHA")]

    repository.write(
        {"sites/01.conf": None, "sites/one.conf": site(1, SLOWER), "sites.yaml": SITES.replace("01", "one")}
    )
    result = gate("sites.yaml", cpu=None, expect=1, labs=(labs := StandIn()))
    assert verdicts(result) == {"sites/00.conf": "pass", "sites/one.conf": "regression"}
    assert {plan.case.cpu for plan in labs.plans} == {"mt7621"}

    repository.write({"sites/one.conf": None, "sites.yaml": SITES.rsplit("  -", 1)[0]})
    assert note_on(gate("sites.yaml", cpu=None, expect=0), "sites/01.conf") == "removed"
    repository.write({"sites/01.conf": site(1)})
    assert "missing from the candidate" in note_on(gate("sites.yaml", cpu=None, expect=1), "sites/01.conf")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SITES + "  - {config: sites/02.conf}", "s.yaml:4: this entry needs a cpu"),
        (SITES + "config: sites/02.conf", "s.yaml:4: this config is for no case"),
        (SITES + "exclude: [{config: sites/02.conf}]", "not a key here"),
        (SITES + "  - {config: /etc/passwd, cpu: pi4}", "lies outside"),
    ],
)
def test_a_list_of_sites_that_is_wrong(repository, text, message):
    Path("s.yaml").write_text(text)
    assert message in weaklink("estimate", "s.yaml", expect=2).stderr


HUB = "server 10.8.0.0 255.255.255.0\ndev tun\nport 2001\n"
FLEET = "extra_cases:\n  - {config: hub.conf, cpu: n100, link_rate: 100mbit}\n" + SITES.partition("\n")[2]


@pytest.mark.parametrize(
    ("line", "verdict", "note"),
    [
        ("data-ciphers AES-256-GCM:CHACHA20-POLY1305", "regression", "taken for a client of hub.conf"),
        ("mssfix 600", "regression", "taken for a client of hub.conf"),
        ("proto tcp", "inconclusive", "can no longer connect: one uses UDP"),
        ("data-ciphers AES-128-GCM", "inconclusive", "no cipher in common"),
        ("keepalive 5 30", "pass", "no change"),
    ],
)
def test_a_hubs_change_is_judged_on_its_clients_boxes(repository, line, verdict, note):
    both = "data-ciphers CHACHA20-POLY1305:AES-256-GCM\n"
    repository.commit({"hub.conf": HUB + both, "shared/tuning.conf": both, "fleet.yaml": FLEET})
    repository.write({"hub.conf": HUB + both + line})
    labs = StandIn(cost=lambda case, _: 1.5 if case.mssfix else 1)
    result = gate("fleet.yaml", cpu=None, expect=(0, 1, 4), labs=labs)
    assert (verdicts(result)["sites/01.conf"], note in note_on(result, "sites/01.conf")) == (verdict, True)
    assert verdicts(result)["sites/00.conf"] == "pass"  # it has another port


@pytest.mark.parametrize("was_listed", [True, False])
def test_a_config_that_joins_a_scenario_keeps_its_past(repository, was_listed):
    repository.commit({"sites.yaml": SITES.rsplit("  -", 1)[0]} if was_listed else {})
    repository.write({"sites.yaml": SITES, "sites/01.conf": site(1, SLOWER)})
    assert verdicts(gate("sites.yaml", cpu=None, expect=1)) == {"sites/00.conf": "pass", "sites/01.conf": "regression"}


def test_a_pattern_beside_the_list_finds_a_site_that_is_left_off(repository):
    repository.commit({"sites.yaml": SITES})
    assert "sites/02.conf is not a site of sites.yaml" in gate("sites.yaml", "sites/*.conf", cpu=None, expect=2)
    assert weaklink("estimate", "sites.yaml", "--set", "proto=tcp").stdout.endswith("sites.yaml --set proto=tcp\n")


def test_clients_files_that_move_out_of_sight_are_not_passed(repository):
    own = "ifconfig-push 10.8.0.9 255.255.255.0\n"
    repository.commit({"hub.conf": HUB + "client-config-dir /etc/openvpn/ccd", "ccd/anna": own})
    repository.write({"ccd/anna": None, "clients/anna": own + "shaper 1\n"})
    assert "have moved to clients" in note_on(gate("hub.conf", expect=4), "hub.conf")
    repository.write({"clients/anna": None})
    gate("hub.conf", expect=0)


def test_one_broken_site_in_the_base_excuses_no_other(repository):
    repository.commit({"sites.yaml": SITES, "sites/00.conf": site(0, "proto sctp")})
    repository.write({"sites/00.conf": site(0), "sites/01.conf": site(1, SLOWER)})
    assert verdicts(gate("sites.yaml", cpu=None, expect=1)) == {"sites/00.conf": "pass", "sites/01.conf": "regression"}


def test_each_folder_has_its_own_profile(repository):
    for name in "ab":
        repository.commit(
            {
                f"{name}/s.yaml": "cpu: box\nconfig: ../sites/00.conf",
                f"{name}/box.yaml": f"like: {'pi4' if name == 'a' else 'pi3'}",
            }
        )
    shutil.copy("b/box.yaml", "a/box.yaml")
    assert verdicts(gate("*/s.yaml", cpu=None, expect=1)) == {"a/s.yaml": "regression", "b/s.yaml": "pass"}


BOTH = "data-ciphers CHACHA20-POLY1305:AES-256-GCM\n"
HUB_AND_SITE = """extra_cases:
  - {config: sites/01.conf, cpu: pi3b-plus, link_rate: 500mbit}
  - {config: hub.conf, cpu: n100, link_rate: 100mbit}
"""


@pytest.fixture
def fleet(repository):
    """With a default server the site would run AES. Its hub picks ChaCha20."""
    repository.commit({"hub.conf": HUB + BOTH, "shared/tuning.conf": BOTH, "fleet.yaml": HUB_AND_SITE})
    return repository


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        ({"fleet.yaml": HUB_AND_SITE.replace("pi3b-plus", "gx-412tc")}, "regression"),
        ({"fleet.yaml": HUB_AND_SITE.replace("500mbit", "100mbit")}, "regression"),
        ({"sites/01.conf": site(1, "tun-mtu 1499")}, "pass"),
    ],
)
def test_a_sites_own_change_is_measured_with_its_hubs_cipher(fleet, change, verdict):
    fleet.write(change)
    result = gate("fleet.yaml", cpu=None, expect=(0, 1), labs=(labs := StandIn()))
    assert (verdicts(result)["sites/01.conf"], {plan.case.cipher[:6] for plan in labs.plans}) == (verdict, {"CHACHA"})


def test_a_site_without_a_base_runs_as_its_hub_has_it(fleet):
    fleet.write({"hub.conf": HUB + BOTH + "mssfix 600"})
    weaklink("gate", "--no-base", "fleet.yaml", labs=(labs := StandIn()))
    ran = {(plan.case.cipher, str(plan.case.mssfix)) for plan in labs.plans if plan.case.cpu == "pi3b-plus"}
    assert ran == {("CHACHA20-POLY1305", "600")}


def test_a_limit_above_the_hubs_changes_nothing(fleet):
    fleet.commit({"hub.conf": HUB + BOTH + "mssfix 600"})
    fleet.write({"sites/01.conf": site(1, "mssfix 1200")})
    gate("fleet.yaml", cpu=None, expect=0, labs=(labs := StandIn()))
    assert not labs.started


def test_a_clients_new_offer_is_still_tried_with_a_server_that_takes_it(fleet):
    fleet.commit({"shared/tuning.conf": TUNING})
    fleet.write({"shared/tuning.conf": BOTH})
    assert "a server that prefers AES-256-GCM" in note_on(gate("fleet.yaml", cpu=None, expect=1), "sites/01.conf")


def test_a_hub_that_leaves_its_port_is_still_judged(fleet):
    fleet.write({"hub.conf": HUB + "port 443\n" + SLOWER})
    result = gate("fleet.yaml", cpu=None, expect=1)
    assert (verdicts(result)["sites/01.conf"], "no longer that of hub.conf" in str(result["warnings"])) == (
        "regression",
        True,
    )


def test_a_new_site_that_does_not_fit_its_hub_is_named(fleet):
    fleet.write({"sites/new.conf": site(1, "proto tcp")})
    assert "cannot connect: one uses UDP" in str(gate("hub.conf", "sites/*.conf", expect=0)["warnings"])


def test_a_hub_that_joins_the_list_is_judged_on_its_clients(fleet):
    fleet.commit({"fleet.yaml": HUB_AND_SITE.rsplit("  -", 1)[0]})
    fleet.write({"fleet.yaml": HUB_AND_SITE, "hub.conf": HUB + SLOWER})
    assert verdicts(gate("fleet.yaml", cpu=None, expect=1))["sites/01.conf"] == "regression"


def against_stored(scenario, change, repository, *, expect):
    weaklink("run", scenario, "--set=repeats=8", "--out=../stored", labs=StandIn())
    repository.write(change)
    labs = StandIn(cost=lambda case, _: 1.5 if case.mssfix else 1)
    return json.loads(weaklink("gate", "../stored", scenario, "--json", expect=expect, labs=labs).stdout)


ALIKE = "extra_cases:\n" + "".join(f"  - {{config: sites/0{each}.conf, cpu: pi4}}\n" for each in range(3))


@pytest.mark.parametrize(
    "change", [{"sites/00.conf": site(0, "mssfix 600")}, {"sites.yaml": ALIKE.replace("pi4", "mt7621", 1)}]
)
def test_a_stored_site_is_held_against_its_own_row_though_others_share_it(repository, change):
    repository.commit({"sites.yaml": ALIKE, "sites/02.conf": site(2, "mssfix 600")})
    found = verdicts(against_stored("sites.yaml", change, repository, expect=1))
    assert (found["sites/00.conf"], found["sites/01.conf"], len(found)) == ("regression", "pass", 3)


@pytest.mark.parametrize("hub", [HUB + BOTH, HUB + "data-ciphers AES-256-GCM:CHACHA20-POLY1305"])
def test_a_stored_run_cannot_judge_what_a_hub_decides(fleet, hub):
    result = against_stored("fleet.yaml", {"hub.conf": hub}, fleet, expect=4)
    assert ("Use --base-ref" in note_on(result, "sites/01.conf"), "missing" in str(result)) == (True, False)


def test_a_stored_run_can_where_the_hub_changes_nothing(fleet):
    fleet.commit({"shared/tuning.conf": TUNING})
    assert set(verdicts(against_stored("fleet.yaml", {}, fleet, expect=0))) == {"hub.conf", "sites/01.conf"}


def test_a_removed_site_is_named_once(repository):
    repository.commit({"sites.yaml": ALIKE})
    repository.write({"sites.yaml": ALIKE.rsplit("  -", 1)[0], "sites/02.conf": None})
    result = gate("sites.yaml", "sites/*.conf", cpu=None, expect=0)
    assert (note_on(result, "sites/02.conf"), result["warnings"]) == ("removed", [])
    assert gate(expect=0)["changed_files"] == ["sites/02.conf"]
