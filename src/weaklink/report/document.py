"""A run's report, as one offline HTML file or as Markdown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from weaklink.command_line import for_a_shell
from weaklink.cpu.ranges import RANGES
from weaklink.report import buyer
from weaklink.report.answer import answer
from weaklink.report.gate import gate_table, headline
from weaklink.report.markdown import escaped, markdown_table
from weaklink.report.table import Table, results_table
from weaklink.results.buying import BuyersAdvice
from weaklink.results.run import Run
from weaklink.scenario.algorithms import Weakness

_MOST_NAMED = 3


@dataclass(frozen=True)
class _Content:
    title: str
    description: str
    answer: list[str]
    warnings: list[str]
    tables: list[Table]
    command: str
    facts: dict[str, str]
    appendix: list[Table]  # folded away, and not printed


def _content(run: Run, findings: Sequence[str], tables: Sequence[Table]) -> _Content:
    facts = run.facts
    gates = [facts.gate] if facts.gate else []
    content = _Content(
        run.name,
        facts.scenario.description,
        [*map(headline, gates), *(findings or answer(run))],
        [*facts.warnings, *facts.config_notes, *_safety_warnings(run)],
        [*map(gate_table, gates), *tables, *_case_tables(run)],
        for_a_shell(facts.command or ["run", run.name]),
        _facts(run),
        [],
    )
    if not isinstance(advice := facts.advice, BuyersAdvice):
        return content
    by_title = {
        "Every box, with one server": advice.cpus,
        "Every box that several processes help": advice.several_processes,
    }
    everything = [buyer.table(boxes, title) for title, boxes in by_title.items() if boxes]
    appendix = [*everything, *(replace(table, title=f"The lab: {table.title.lower()}") for table in content.tables)]
    return replace(
        content, title=buyer.question(advice), description="", tables=buyer.tables(advice), appendix=appendix
    )


def _case_tables(run: Run) -> Iterator[Table]:
    if any(row.status == "ok" or row.mbit_s for row in run.rows):
        table = results_table(run)
        yield Table(table.headers, table.rows, "All cases", table.notes)
    if problems := [[run.label(row), row.status, row.note or ""] for row in run.rows if row.status != "ok"]:
        yield Table(["case", "status", "reason"], sorted(problems, key=lambda row: row[1]), "Failed and skipped cases")


def _safety_warnings(run: Run) -> Iterator[str]:
    """Yields one line for each kind of danger."""
    by_danger: dict[str, list[Weakness]] = {}
    for each in dict.fromkeys(each for row in run.rows if row.mbit_s for each in row.weaknesses.values()):
        by_danger.setdefault(each.danger, []).append(each)
    for first, *others in by_danger.values():
        more = f" and {len(others) - _MOST_NAMED} more" if len(others) > _MOST_NAMED else ""
        alike = f" The same goes for {', '.join(each.what for each in others[:_MOST_NAMED])}{more}." if others else ""
        yield f"Unsafe, however fast: {first}.{alike}"


def _facts(run: Run) -> dict[str, str]:
    facts, host, tools = run.facts, run.facts.host, run.facts.tools
    found = {
        "started": facts.started_at,
        "machine": host.machine,
        "kernel": host.kernel,
        "host CPU": host.cpu,
        "core type": host.core_type,
        "host cores": host.cores,
        "cgroups": host.cgroups,
        "backend": f"{host.backend}, over SSH" if host.over_ssh else host.backend,
        "engine": host.engine,
        **{name.replace("_", " "): version for name, version in tools.versions.items()},
        "host's openssl": facts.host_openssl,
        "build under test": facts.build and facts.build.name,
        "shards": len(facts.merged or ()),
    }
    if run.rows:
        found["seconds per sample"] = facts.scenario.seconds or "sized to each case"
        found["repeats"] = facts.scenario.repeats or "as many as each case needs"
    return {name: str(value) for name, value in found.items() if value}


def as_html(run: Run, findings: Sequence[str], tables: Sequence[Table], charts: Sequence[object]) -> str:
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("weaklink.report"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    return templates.get_template("report.html").render(
        vars(_content(run, findings, tables)), run=run, charts=charts, ranges=RANGES
    )


def as_markdown(run: Run, findings: Sequence[str], tables: Sequence[Table]) -> str:
    content = _content(run, findings, tables)
    parts = [
        f"# {escaped(content.title)}",
        *map(escaped, filter(None, (content.description, *content.answer))),
        *(f"> ⚠ {escaped(warning)}" for warning in content.warnings),
        *(markdown_table(table).strip() for table in content.tables),
        "## To repeat it",
        "\n".join(f"    {line}" for line in content.command.splitlines()),
        escaped("; ".join(f"{name}: {value}" for name, value in content.facts.items())),
    ]
    return "\n\n".join(parts) + "\n"
