"""Writes the files that stand beside run.sqlite. They can always be made again from it."""

from pathlib import Path

from weaklink.files import write_file
from weaklink.results.export import run_as_csv
from weaklink.results.report import report_as_html
from weaklink.results.summary import Run, read_run


def publish(folder: Path) -> Run:
    run = read_run(folder)
    write_file(folder / "summary.csv", run_as_csv(run))
    write_file(folder / "report.html", report_as_html(run))
    return run
