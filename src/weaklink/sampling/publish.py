"""The files that stand beside run.sqlite. They can always be made again from it."""

import importlib

from weaklink.errors import own_faults_named
from weaklink.outputs import write_own_file
from weaklink.report import document
from weaklink.report.export import run_as_csv
from weaklink.results.folder import REPORT, SUMMARY
from weaklink.results.run import Run
from weaklink.timing import tables as timed


def findings(run: Run) -> list[str]:
    return [*(run.facts.findings or ()), *timed.findings(run)]


def report_as_markdown(run: Run) -> str:
    return document.as_markdown(run, findings(run), timed.tables(run))


def load_charting() -> None:
    """It takes most of a second, which is best spent while waiting for something else."""
    for module in ("weaklink.report.charts", "matplotlib.backends.backend_svg", "jinja2", "scipy.special"):
        importlib.import_module(module)


def report_as_html(run: Run) -> str:
    if not (run.rows or run.timings or run.facts.advice):  # with nothing to draw, that second is saved
        return document.as_html(run, findings(run), [], [])

    from weaklink.report.charts import charts_for
    from weaklink.timing.charts import timing_charts

    return document.as_html(
        run, findings(run), timed.tables(run), timing_charts(run) if run.timings else charts_for(run)
    )


def publish(run: Run) -> Run:
    with own_faults_named("drawing the report"):
        write_own_file(run.folder / SUMMARY, run_as_csv(run))
        write_own_file(run.folder / REPORT, report_as_html(run))
    return run
