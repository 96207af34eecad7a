from collections.abc import Callable
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from weaklink.cli import options
from weaklink.cli.output import as_json
from weaklink.errors import own_faults_named


class Format(str, Enum):
    html = "html"
    markdown = "markdown"
    csv = "csv"
    json = "json"
    benchmark = "benchmark"


_ENDINGS = {
    Format.html: (".html", ".htm"),
    Format.markdown: (".md", ".markdown"),
    Format.csv: (".csv",),
    Format.json: (".json",),
    Format.benchmark: (".json",),
}


def report(
    run: Annotated[Path, typer.Argument(help="A run's folder.")],
    format: Annotated[
        Format | None, typer.Option(case_sensitive=False, help="Default: as --out's name ends, or else markdown.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Write there; - is standard output.")] = Path("-"),
    json: options.Json = False,
) -> None:
    """Print a stored run as HTML, Markdown, CSV or JSON, or for github-action-benchmark."""
    from weaklink.files import without_home
    from weaklink.outputs import Rules, checked_output, real_path
    from weaklink.report.export import run_as_benchmark, run_as_csv, run_as_json
    from weaklink.results.folder import database_of
    from weaklink.results.run import Run
    from weaklink.results.store import read_run
    from weaklink.sampling.publish import report_as_html, report_as_markdown

    chosen = Format.json if json else format or _format_of(out) or _format_of(real_path(out)) or Format.markdown
    stored = read_run(run)
    output = checked_output(out, Rules(_ENDINGS[chosen], protected=[database_of(run)]), "--out")
    writers: dict[Format, Callable[[Run], str]] = {
        Format.html: report_as_html,
        Format.markdown: report_as_markdown,
        Format.csv: run_as_csv,
        Format.json: lambda stored: as_json(run_as_json(stored) | {"folder": without_home(str(stored.folder))}) + "\n",
        Format.benchmark: lambda stored: as_json(run_as_benchmark(stored)) + "\n",
    }
    with own_faults_named("drawing the report"):
        text = writers[chosen](stored)
    output.write(text)


def _format_of(path: Path) -> Format | None:
    return next((name for name, endings in _ENDINGS.items() if path.suffix.lower() in endings), None)
