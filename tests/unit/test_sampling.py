"""The stop rule, retries, budgets and jobs, on the stand-in."""

import itertools
import json
import re
import threading
from pathlib import Path

import pytest
from helpers import FIXTURES, measured, query, rate, summary, weaklink
from stand_in import BUSY, HOST_PAUSED, STALLED, STEADY, Attempt, StandIn, failing, in_turn, noisy, replaying

from weaklink.errors import RetryableError, SampleError, Unsupported
from weaklink.lab import locks
from weaklink.tools.topology import Cores

pytestmark = pytest.mark.usefixtures("no_charts")
TUNED = "cpu: pi4\ntun_mtu: 1400\n"


def run(labs, text, *arguments, expect=0):
    Path("s.yaml").write_text(text)
    done = weaklink("run", "s.yaml", "--json", *arguments, expect=expect, labs=labs)
    return json.loads(done.stdout)["cases"], done.stderr


def test_a_noisy_case_gets_more_samples_but_not_for_ever():
    counts = [run(StandIn(noisy(spread)), TUNED)[0][0]["samples"] for spread in (0.005, 0.2)]
    assert counts[0] < counts[1] == 8


def test_how_far_a_case_is_from_its_profile_buys_it_no_samples():
    (near,), (far,) = (run(StandIn(noisy(0.02), lambda *_, cost=cost: cost), TUNED)[0] for cost in (1, 2))
    assert (far["samples"], far["mbit_s"]) == (near["samples"], pytest.approx(near["mbit_s"] / 2, rel=0.001))


def test_precision_samples_until_the_interval_is_that_tight():
    (row,), _ = run(StandIn(noisy(0.06)), TUNED + "precision: 5%")
    assert row["samples"] > 8
    assert row["mbit_s_high"] <= 1.05 * row["mbit_s"]
    (row,), _ = run(StandIn(noisy(0.06)), TUNED + "precision: 1%\nrepeats: 2\nseconds: 0.3")
    assert (row["samples"], row["sample_seconds"]) == (2, 0.3)
    assert "wider than precision" in row["note"]


def test_a_stored_runs_samples_give_its_figure_again():
    stored = FIXTURES / "format-2" / "gate"
    (old,) = summary(stored)
    text = f"cpu: gx-412tc\ntun_mtu: 600\nrepeats: {old['samples']}"
    (new,), _ = measured(StandIn(replaying(stored)), text)
    assert rate(new) == pytest.approx(rate(old), rel=0.001)


def test_a_stalled_sample_is_stored_and_taken_again():
    (row,), _ = measured(StandIn(in_turn(STALLED, HOST_PAUSED)), "cpu: pi4")
    assert (row["status"], row["stalls"]) == ("ok", "1")
    assert row["note"].startswith("traffic stalled in a sample, which was taken again")
    assert query("SELECT kept, stalled, mbit_s IS NULL FROM samples") == [(0, 1, 1), (0, 0, 1), (1, 0, 0)]


AGAIN = failing(RetryableError("it hung"))


@pytest.mark.parametrize(
    ("attempts", "status", "bottleneck", "note"),
    [
        ([AGAIN, AGAIN, STEADY], "ok", "device", ""),
        ([AGAIN, AGAIN, AGAIN], "failed", "", "it hung"),
        ([STALLED] * 3, "failed", "", "traffic stalled"),
        ([AGAIN, BUSY, AGAIN, AGAIN, STEADY], "ok", "device", ""),
        ([BUSY] * 3 + [STEADY], "ok", "device", ""),
        ([BUSY] * 6, "skipped", "", "too busy"),
        ([failing(SampleError("it crashed"))], "failed", "", "it crashed"),
        ([failing(Unsupported("no netem"))], "skipped", "", "no netem"),
    ],
)
def test_retries_are_bounded(attempts, status, bottleneck, note):
    labs = StandIn(in_turn(*attempts))
    (row,), _ = measured(labs, "cpu: pi4", expect={"ok": 0, "failed": 1, "skipped": 3}[status])
    assert (len(labs.plans), row["status"], row["bottleneck"]) == (len(attempts), status, bottleneck)
    assert note in row["note"]


def test_a_failure_ends_one_case_only():
    labs = StandIn(lambda plan, _: Attempt(SampleError("it crashed") if plan.case.proto == "tcp" else None))
    rows, _ = measured(labs, "cpu: pi4\nproto: [udp, tcp]\nrepeats: 3", expect=1)
    assert [(row["status"], row["samples"]) for row in rows] == [("ok", "3"), ("failed", "0")]
    assert len(labs.plans) == 4


def test_skipped_and_too_slow_cases():
    rows, _ = measured(StandIn(), "cpu: host\nkeying: [tls, static]\nlink_rate: 10mbit\nmin_mbit_s: 50", expect=1)
    assert [(row["status"], row["mbit_s"] == "") for row in rows] == [("failed", False), ("skipped", True)]
    assert "below min_mbit_s" in rows[0]["note"]
    assert "needs keying: tls" in rows[1]["note"]


def test_validate_exits_1_out_of_tolerance():
    Path("mine.yaml").write_text(
        "like: pi4\nsources: {me: {credit: A test}}\ntunnels:\n"
        "  - {source: me, mbit_s: {AES-256-GCM: 50}}\n  - {source: me, use: check, mbit_s: {AES-128-GCM: 500}}\n"
    )
    fitted, held_out = json.loads(weaklink("validate", "mine.yaml", "--json", expect=1, labs=StandIn()).stdout)[
        "figures"
    ]
    assert (fitted["use"], held_out["use"]) == ("fit", "check")
    assert abs(fitted["error_percent"]) < 35 < -held_out["error_percent"]


def test_a_budget_ends_the_run_and_resume_takes_the_rest():
    text, options = "cpu: pi4\nproto: [udp, tcp]\nrepeats: 20\nseconds: 1", ["--out", "out"]
    rows, said = run(labs := StandIn(), text, *options, "--budget", "10s")
    assert 10 <= labs.seconds < 12
    assert all(0 < row["samples"] < 20 and "of 20 samples" in row["note"] for row in rows)
    assert "add --resume" in said
    assert [row["samples"] for row in run(labs, text, *options, "--resume")[0]] == [20, 20]


def test_a_case_that_the_budget_never_reached_is_no_success():
    rows, _ = run(StandIn(), "cpu: pi4\nproto: [udp, tcp]\nseconds: 2", "--budget", "1s", expect=4)
    assert sorted(row["samples"] for row in rows) == [0, 1]


def mostly_busy():
    attempts = itertools.cycle([BUSY, BUSY, STEADY])
    return lambda *_: next(attempts)


@pytest.mark.parametrize(
    "play", [in_turn(), noisy(0.15), mostly_busy()], ids=["a steady host", "a noisy one", "a busy one"]
)
def test_progress_is_true(play):
    _, said = run(labs := StandIn(play), "cpu: [pi4, gx-412tc]\nproto: [udp, tcp]")
    least, most = re.search(r"takes (\d+) s to (\d+) min", said).groups()
    assert int(least) <= labs.seconds <= 60 * int(most)
    counts = re.findall(r"^Sample (\d+)/(\d+)(?:–(\d+))?:", said, re.MULTILINE)
    assert counts[-1] == (str(len(counts)), str(len(counts)), "")
    assert all(int(done) < int(fewest) for done, fewest, _ in counts[:-1])
    assert all(int(fewest) <= len(counts) <= int(most or fewest) for _, fewest, most in counts)


@pytest.mark.parametrize(
    ("text", "options", "taken", "labs_started"),
    [
        ("cpu: [pi4, pi3, pi5]", [], 0, 3),
        ("cpu: [pi4, pi3, pi5]", [], 2, 2),
        ("cpu: [pi4, pi3, pi5]", ["--jobs", "1"], 0, 1),
        ("cpu: pi4", [], 0, 1),
        ("cpu: [pi4, pi3]\ncall: true", [], 0, 1),
        ("cpu: [pi4, pi3]\nlink_loss: 1%", [], 0, 1),
        ("cpu: host\nproto: [udp, tcp]", [], 0, 1),
    ],
)
def test_free_cores_are_taken_where_that_moves_no_figure(text, options, taken, labs_started):
    measured(labs := StandIn(cores=4, taken_cores=taken), f"{text}\nrepeats: 30\nseconds: 2", *options)
    assert len({lab.spec.host_cores[0] for lab in labs.started}) == len(labs.started) == labs_started


def test_a_run_waits_only_while_no_core_is_free_and_says_so(monkeypatch, tmp_path):
    monkeypatch.setattr(locks, "_FOLDER", tmp_path)
    two, said, waiting = Cores({0: 0, 1: 1}), [], threading.Event()
    monkeypatch.setattr(locks, "say", lambda line: (said.append(line), waiting.set()))

    def third_run():
        with locks.locked_cores(two, 1, 2) as cores:
            said.append(cores)

    with locks.locked_cores(two, 1, 1) as first:
        with locks.locked_cores(two, 1, 2) as second:
            assert (first, second, said) == ([1], [0], [])
            (third := threading.Thread(target=third_run)).start()
            assert waiting.wait(60)
        third.join()
    assert said == ["Waiting for 1 free host core: another weaklink run is measuring.", [0]]
