import csv
import html
import io
import json
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers import ROOT, lacking, measured, stored_run, weaklink
from stand_in import StandIn

from weaklink.report import github
from weaklink.report.gate import as_junit
from weaklink.results.verdict import CaseVerdict, GateResult

HOSTILE = '=1+1 <img src=x onerror="document.title=1"> | [a](b) $x^$ @someone\n::error::x'
# Loads the report at a given width, sorts it by rate, and writes down what it saw.
DRIVER = """<iframe src="report.html" width="WIDTH" height="800" frameborder="0"></iframe><pre id="saw"></pre><script>
onload = () => {
  const page = frames[0].document, all = what => [...page.querySelectorAll(what)];
  const header = all("th").find(each => each.textContent === "Mbit/s");
  const rates = () => [...header.closest("table").tBodies[0].rows].map(row => row.cells[header.cellIndex].textContent);
  const sorted = () => { header.click(); return rates(); };
  const clipped = all("svg text").filter(text => {
    const box = text.getBoundingClientRect(), chart = text.closest("svg").getBoundingClientRect();
    return box.left < chart.left - 1 || box.right > chart.right + 1;
  });
  saw.textContent = JSON.stringify({
    up: sorted(), down: sorted(), overflow: page.documentElement.scrollWidth - WIDTH, title: page.title,
    charts: all("figure h2").map(each => each.textContent), images: all("img").length, text: page.body.innerText,
    clipped: clipped.map(each => each.textContent), loaded: frames[0].performance.getEntriesByType("resource").length,
  });
};
</script>"""


def in_a_browser(run, width):
    browser = shutil.which("chromium") or shutil.which("google-chrome") or lacking("chromium")
    weaklink("report", run, "--format", "html", "--out", "report.html")
    Path("driver.html").write_text(DRIVER.replace("WIDTH", str(width)))
    flags = ["--headless", "--no-sandbox", "--allow-file-access-from-files", "--disable-background-networking"]
    page = [f"--user-data-dir={Path('browser').absolute()}", "--dump-dom", Path("driver.html").absolute().as_uri()]
    dom = subprocess.run([browser, *flags, *page], capture_output=True, text=True, timeout=120).stdout
    return json.loads(html.unescape(re.search('<pre id="saw">(.*?)</pre>', dom, re.DOTALL)[1]))


@pytest.mark.parametrize("width", [360, pytest.param(1280, marks=pytest.mark.slow)])
def test_a_large_study_in_a_browser(width):
    text = (ROOT / "scenarios" / "pentium4-study.yaml").read_text()
    run = stored_run("run", text, lambda case: [1500 / len(case.cipher + case.auth) ** 1.2])
    saw = in_a_browser(run, width)
    rates = [float(rate) for rate in saw["up"]]
    assert (len(rates), rates, saw["down"][0]) == (576, sorted(rates), saw["up"][-1])
    assert (saw["overflow"] <= 0, saw["clipped"], saw["loaded"]) == (True, [], 0)
    assert sum(title.startswith("Cipher × digest") for title in saw["charts"]) == 4
    assert all(warning in saw["text"] for warning in ("SWEET32", "VORACLE", "published"))


def test_calls_get_a_chart_of_their_own():
    measured(StandIn(), "cpu: pi4\nlink_rate: 5mbit\nlink_queue: [30ms, 300ms]")
    assert "Throughput against a call" in Path("out/report.html").read_text()


def hostile_run():
    text = f"description: {json.dumps(HOSTILE)}\ncpu: pi4\ntunnels: [1, 2, 3]\n"
    return stored_run("run", text, lambda case: HOSTILE if case.tunnels == 3 else [600 * case.tunnels])


def test_users_text_stays_text_in_a_browser():
    saw = in_a_browser(hostile_run(), 360)
    assert (saw["images"], saw["title"], saw["up"]) == (0, "home · weaklink", ["600", "1,200", "failed"])
    assert saw["text"].count("<img src=x") >= 2
    assert "Throughput against tunnel count: Raspberry Pi 4" in saw["charts"]


def test_users_text_stays_text_in_csv_and_markdown():
    run = hostile_run()
    rows = list(csv.DictReader(io.StringIO(weaklink("report", run, "--format", "csv").stdout)))
    assert rows[2]["note"] == f"'{HOSTILE}"
    markdown = weaklink("report", run, "--format", "markdown").stdout
    assert not re.search(r"<img|(?<!\\)\[a|(?<!\\)\$x|@someone|^::", markdown, re.MULTILINE)
    assert "tunnels=2 is fastest at 1,200 Mbit/s" in markdown
    assert json.loads(weaklink("report", run, "--json").stdout)["cases"][2]["note"] == HOSTILE


def test_users_text_stays_text_on_github(monkeypatch, capsys):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    result = GateResult(5, [CaseVerdict(HOSTILE, "failed", "100%0A\x1b"), CaseVerdict("b", "pass")], [], [])
    github.tell(result, ["gate", "a.conf"])
    (command,) = capsys.readouterr().err.splitlines()
    assert command.startswith("::error title=weaklink failed::")
    assert "%250A" in command
    assert "<img" not in Path("summary.md").read_text()
    suite = ElementTree.fromstring(as_junit(result))[0]
    assert (suite.get("tests"), suite.get("failures"), suite[0][0].tag) == ("2", "1", "failure")


@pytest.mark.parametrize(("small_tcp", "is_uneven"), [(5, True), (45, False)])
def test_an_average_over_unlike_effects_comes_with_its_range(small_tcp, is_uneven):
    def rates(case):
        return [50 if case.proto == "udp" else small_tcp if case.sndbuf else 40] * 3

    said = weaklink("report", stored_run("run", "cpu: pi4\nproto: [udp, tcp]\nsndbuf: [default, 8192]", rates)).stdout
    assert "proto matters most" in said
    assert ("from 1.25 to 10.00 times" in said, "It depends" in said) == (is_uneven, is_uneven)
