"""The action, on real git repositories and the stand-in. tests/bats/action.bats starts it as a runner does."""

import json
import re
import shlex
import tempfile
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from helpers import ROOT, weaklink
from repositories import TUNING, Repository, site
from stand_in import StandIn

from weaklink.cli.action import act

pytestmark = pytest.mark.usefixtures("no_charts")
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
SLOWER = "data-ciphers AES-256-GCM"
NO_COMMIT = "0" * 40


@dataclass
class Step:
    code: int
    outputs: dict
    summary: str
    labs: StandIn

    @property
    def at_fault(self):
        cases = ElementTree.parse(Path(self.outputs["folder"], "junit.xml")).iter("testcase")
        return sorted({case.get("file") for case in cases if len(case)})


@pytest.fixture
def origin():
    return Repository("origin")


@pytest.fixture
def run_action(origin, monkeypatch, tmp_path):
    """Checks out as actions/checkout does, and hands the inputs over as action.yml does."""

    def run(event_name, event, *, branch="main", path=".", **inputs):
        runner = Path(tempfile.mkdtemp(dir=tmp_path))
        options = ["--depth=1", f"--branch={branch}", "--recurse-submodules", "--shallow-submodules"]
        checkout = Repository(runner / "workspace" / path, cloned_from=origin, options=options)
        monkeypatch.chdir(runner / "workspace")
        (runner / "event").write_text(json.dumps({"repository": {"default_branch": "main"}} | event))
        given = {"scenario": "sites/*.conf", "cpu": "mt7621"} | {
            key.replace("_", "-"): each for key, each in inputs.items()
        }
        for variable, expression in ACTION["runs"]["steps"][0]["env"].items():
            name = re.fullmatch(r"\$\{\{ inputs\.(\S+) }}", expression)[1]
            monkeypatch.setenv(variable, given.pop(name, ACTION["inputs"][name].get("default", "")))
        assert not given
        files = {"EVENT_PATH": "event", "OUTPUT": "outputs", "STEP_SUMMARY": "summary"}
        for name, value in ({key: runner / each for key, each in files.items()} | {"EVENT_NAME": event_name}).items():
            monkeypatch.setenv(f"GITHUB_{name}", str(value))
        monkeypatch.setenv("GITHUB_REF", f"refs/heads/{branch}")
        monkeypatch.setenv("RUNNER_TEMP", str(runner))
        labs = StandIn()
        code = act(lambda _: labs)
        assert not checkout.git("status", "--porcelain")
        outputs = dict(line.split("=", 1) for line in (runner / "outputs").read_text().splitlines())
        return Step(code, outputs, (runner / "summary").read_text(), labs)

    return run


def test_thirty_sites_through_a_history(origin, run_action):
    origin.with_sites(30)
    everyone = [f"sites/{each:02}.conf" for each in range(30)]
    harmless = {"shared/tuning.conf": TUNING + "ping-timer-rem\n", everyone[3]: site(3, "route 10.99.0.0")}
    one_harmful = {everyone[7]: site(7, SLOWER), everyone[8]: site(8, "verb 2")}
    renamed = {everyone[11]: None, "sites/oslo.conf": site(11)}
    renamed_and_harmful = {everyone[12]: None, "sites/rome.conf": site(12, SLOWER)}
    history = [
        # The change; the verdict; the files at fault; what the summary says; whether a lab is needed
        (harmless, "pass", [], "nothing was measured", False),
        ({"shared/tuning.conf": SLOWER}, "regression", everyone, "in 30 of 30 cases", True),
        ({"shared/tuning.conf": TUNING}, "pass", [], "no case is slower", True),
        (one_harmful, "regression", [everyone[7]], "File: sites/07.conf", True),
        ({everyone[9]: site(9, "shaper 100000")}, "inconclusive", [everyone[9]], "shaper (sites/09.conf:6)", False),
        (renamed, "pass", [], "renamed from sites/11.conf", False),
        (renamed_and_harmful, "regression", ["sites/rome.conf"], "renamed from sites/12.conf", True),
        ({"sites/30.conf": site(30)}, "pass", [], "new, so it only had to run", True),
        ({everyone[13]: None}, "pass", [], "| sites/13.conf | the config | pass | removed |", False),
        ({everyone[14]: site(14, "disable-dco")}, "regression", [everyone[14]], "loses kernel offload", False),
    ]
    for change, verdict, at_fault, said, needs_a_lab in history:
        before = origin.git("rev-parse", "HEAD")
        origin.commit(change)
        step = run_action("push", {"before": before})
        assert (step.outputs["verdict"], step.code == 0, step.at_fault) == (verdict, verdict == "pass", at_fault)
        assert (bool(step.labs.started), "benchmark" in step.outputs) == (needs_a_lab, needs_a_lab)
        assert all(name in step.summary for name in [said, *change])


def test_other_peoples_changes_get_no_blame(origin, run_action):
    stale = origin.with_sites(2).git("rev-parse", "HEAD")
    origin.git("switch", "--create", "mine")
    head = origin.commit({"sites/00.conf": site(0, "verb 2")})
    origin.git("switch", "main")
    origin.commit({"sites/01.conf": site(1, SLOWER)})
    origin.git("switch", "--create", "merge")
    origin.git("merge", "--no-ff", "--message=merge", "mine")
    event = {"pull_request": {"base": {"sha": stale}, "head": {"sha": head}}}
    assert run_action("pull_request", event, branch="merge").outputs["verdict"] == "pass"


def test_a_head_that_is_itself_a_merge_is_not_taken_for_githubs(origin, run_action):
    origin.with_sites(2).git("switch", "--create", "mine")
    origin.commit({"sites/00.conf": site(0, SLOWER)})
    origin.git("switch", "main")
    base = origin.commit({"sites/01.conf": site(1, "verb 2")})
    origin.git("switch", "mine")
    origin.git("merge", "--no-ff", "--message=merge", "main")
    event = {"pull_request": {"base": {"sha": base}, "head": {"sha": origin.git("rev-parse", "HEAD")}}}
    assert run_action("pull_request", event, branch="mine").at_fault == ["sites/00.conf"]


@pytest.mark.parametrize(
    ("event_name", "event", "inputs"),
    [
        ("push", {"before": NO_COMMIT}, {}),
        ("workflow_dispatch", {}, {}),
        ("release", {}, {"base_ref": "origin/main"}),
        ("release", {}, {"base_ref": "HEAD~2"}),
    ],
)
def test_a_branch_is_held_against_the_default_one_under_a_path(origin, run_action, event_name, event, inputs):
    origin.with_sites(2).git("switch", "--create", "mine")
    origin.commit({"sites/00.conf": site(0, SLOWER)})
    origin.commit()
    scenario = "vpn/sites/00.conf\nvpn/sites/01.conf"
    step = run_action(event_name, event, branch="mine", path="vpn", scenario=scenario, **inputs)
    assert (step.code, step.at_fault) == (1, ["vpn/sites/00.conf"])


def test_a_submodules_base_is_fetched(origin, run_action):
    shared = Repository("shared")
    shared.commit({"tuning.conf": TUNING})
    origin.git("submodule", "add", f"file://{shared.folder}", "shared")
    before = origin.commit({"sites/00.conf": site(0)})
    shared.commit({"tuning.conf": SLOWER})
    origin.git("submodule", "update", "--remote")
    origin.commit()
    assert run_action("push", {"before": before}).outputs["verdict"] == "regression"


def test_on_a_schedule_the_files_run_and_give_their_figures(origin, run_action):
    origin.with_sites(2)
    step = run_action("schedule", {}, scenario="sites/00.conf, sites/01.conf", set="link_rate=10mbit direction=receive")
    (figure,) = json.loads(Path(step.outputs["benchmark"]).read_text())
    assert (step.code, "receive" in figure["name"], 8 < figure["value"] < 10) == (0, True, True)
    assert "No speed was compared" in step.summary


def test_only_a_pass_is_green_unless_the_user_says_otherwise(origin, run_action):
    before = origin.with_sites(1).git("rev-parse", "HEAD")
    origin.commit({"sites/00.conf": site(0, "shaper 100000")})
    steps = [
        run_action("push", {"before": before}, **each)
        for each in ({}, {"fail_on_inconclusive": "false"}, {"accept_untested": "true"})
    ]
    assert [(step.code, step.outputs["verdict"]) for step in steps] == [
        (4, "inconclusive"),
        (0, "inconclusive"),
        (0, "pass"),
    ]


@pytest.mark.parametrize(
    ("event_name", "event", "inputs", "message"),
    [
        ("push", {"before": "1" * 40}, {}, "git fetch --depth=1 origin 1111"),
        ("issue_comment", {}, {}, "Give the action a base-ref"),
        ("pull_request_target", {"pull_request": {"head": {"sha": "1" * 40}}}, {}, "lacks the change"),
        ("schedule", {}, {"scenario": ""}, "Give the action a scenario"),
        ("schedule", {}, {"threshold": "5; touch made"}, "cannot be read"),
        ("schedule", {}, {"fail_on_inconclusive": "flase"}, "fail-on-inconclusive"),
        ("schedule", {}, {"base": "a.conf"}, "goes with one file"),
        ("schedule", {}, {"image": "a", "dockerfile": "b"}, "Leave out --image"),
    ],
)
def test_every_way_out_has_a_verdict(origin, run_action, event_name, event, inputs, message):
    origin.with_sites(1)
    step = run_action(event_name, event, **inputs)
    assert (step.code, step.outputs, message in step.summary) == (2, {"verdict": "error"}, True)


def test_the_line_for_repeating_it_can_be_pasted(origin, run_action):
    before = origin.with_sites(1).commit({"my sites/a b.conf": site(5)})
    origin.commit({"shared/tuning.conf": SLOWER})
    step = run_action(
        "push", {"before": before}, scenario="my sites/*.conf\nsites/00.conf", set="link_rate=90mbit/80mbit"
    )
    program, *words = shlex.split(step.summary.splitlines()[-1])
    again = weaklink(*words, expect=1, labs=StandIn()).stdout
    assert (program, "my sites/a b.conf and sites/00.conf" in again) == ("weaklink", True)
