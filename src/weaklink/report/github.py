"""Tells GitHub Actions a gate's result through the job's own files and log, which needs no token."""

import os
from pathlib import Path

from weaklink.errors import printable
from weaklink.report.gate import detail, gate_table
from weaklink.report.markdown import markdown_table
from weaklink.results.verdict import FAILED, INCONCLUSIVE, REGRESSION, UNSUPPORTED, GateResult
from weaklink.streams import say, write_message

_LEVELS = {REGRESSION: "error", FAILED: "error", UNSUPPORTED: "error", INCONCLUSIVE: "warning"}
_MOST_ROWS, _MOST_ANNOTATIONS = 500, 10  # GitHub drops a summary over 1 MB, and annotations beyond ten


def tell(result: GateResult) -> None:
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with Path(summary).open("a", encoding="utf-8") as file:
                file.write(f"\n{markdown_table(gate_table(result), _MOST_ROWS)}")
        except OSError as error:  # the verdict, and its exit code, still stand
            say(f"{summary}: cannot write the step summary: {error.strerror}.")
    if os.environ.get("GITHUB_ACTIONS") == "true":
        for case in [case for case in result.cases if case.verdict in _LEVELS][:_MOST_ANNOTATIONS]:
            message = printable(f"{case.case}: {detail(result, case)}").replace("%", "%25")
            write_message(f"::{_LEVELS[case.verdict]} title=weaklink {case.verdict}::{message}")
