"""Tells GitHub Actions a gate's result through the job's own files and log, which needs no token."""

import os
from collections.abc import Sequence
from pathlib import Path

from weaklink.command_line import for_a_shell
from weaklink.errors import printable
from weaklink.report.gate import detail, gate_table
from weaklink.report.markdown import escaped, markdown_table
from weaklink.results.verdict import EXIT_CODES, FAILED, INCONCLUSIVE, REGRESSION, UNSUPPORTED, GateResult
from weaklink.streams import say, write_message

_LEVELS = {REGRESSION: "error", FAILED: "error", UNSUPPORTED: "error", INCONCLUSIVE: "warning"}
_MOST_ROWS, _MOST_ANNOTATIONS = 500, 10  # GitHub drops a summary over 1 MB, and annotations beyond ten


def tell(result: GateResult, command: Sequence[str]) -> None:
    repeating = f"To repeat it:\n\n    {printable(for_a_shell(command))}\n"
    _add_to_summary(f"{markdown_table(gate_table(result), _MOST_ROWS)}\n{repeating}")
    at_fault = [
        case for verdict in EXIT_CODES if verdict in _LEVELS for case in result.cases if case.verdict == verdict
    ]
    for case in at_fault[:_MOST_ANNOTATIONS] if _is_on_github() else ():
        message = f"{', '.join(filter(None, (case.file, case.case)))}: {detail(result, case)}"
        _annotate(_LEVELS[case.verdict], f"weaklink {case.verdict}", message)


def tell_error(error: object) -> None:
    """For a gate that gave no verdict."""
    _add_to_summary(f"## Error: nothing was judged\n\n{escaped(str(error))}\n")
    if _is_on_github():
        _annotate("error", "weaklink", str(error))
    else:
        say(error)


def _is_on_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def _annotate(level: str, title: str, message: str) -> None:
    write_message(f"::{level} title={title}::{printable(message).replace('%', '%25')}")


def _add_to_summary(markdown: str) -> None:
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with Path(summary).open("a", encoding="utf-8") as file:
                file.write(f"\n{markdown}")
        except OSError as error:  # the verdict, and its exit code, still stand
            say(f"{summary}: cannot write the step summary: {error.strerror}.")
