"""The GitHub action: turns the inputs that action.yml describes into a gate, and its result into outputs."""

import json
import os
import re
import shlex
import sys
import tempfile
from pathlib import Path
from typing import Any

from weaklink.cli.invocation import ChooseLabs
from weaklink.cli.main import main
from weaklink.command_line import for_a_shell
from weaklink.errors import Exit, InputError, WeaklinkError, printable
from weaklink.outputs import write_own_file
from weaklink.report import github
from weaklink.report.export import run_as_benchmark
from weaklink.repository import github_base, patterns
from weaklink.results.folder import DATABASE, GATES_FURTHER_RUNS
from weaklink.results.store import read_run
from weaklink.scenario import values
from weaklink.streams import say, write_message
from weaklink.workflows.gate.files import checkout_of

_VERDICTS = {Exit.FINE: "pass", Exit.FAILED: "regression", Exit.INCONCLUSIVE: "inconclusive"}
_PASSED_ON = ("cpu", "threshold", "metric", "budget", "dockerfile", "image", "base-image")


def act(choose_labs: ChooseLabs | None = None) -> int:
    """Returns the step's exit code."""
    out = Path(
        _input("out") or Path(tempfile.mkdtemp(prefix="weaklink-gate.", dir=os.environ.get("RUNNER_TEMP")), "run")
    )
    is_fresh, errors = not (out / DATABASE).exists(), list[object]()
    try:
        is_strict = _flag("fail-on-inconclusive", default=True)
        arguments = _gate_arguments()
        say(f"To repeat it: {for_a_shell(arguments)}")
        main([*arguments, f"--out={out}", f"--junit={out / 'junit.xml'}"], choose_labs, errors.append)
    except WeaklinkError as error:
        errors.append(error)
        code = int(error.exit_code)
    except SystemExit as ending:
        code = int(ending.code or 0)
    for each in errors:
        github.tell_error(each)
    outputs = {"verdict": "error" if errors else _VERDICTS.get(Exit(code), "error")}
    if is_fresh and (out / DATABASE).exists():
        outputs |= {"folder": str(out)} | ({} if errors else _benchmark(out))
    with Path(os.environ["GITHUB_OUTPUT"]).open("a", encoding="utf-8") as file:
        file.writelines(f"{name}={printable(value)}\n" for name, value in outputs.items())
    if code == Exit.INCONCLUSIVE and not is_strict:
        write_message("::warning title=weaklink::The gate was inconclusive. Its table says why.")
        return Exit.FINE
    return code


def _input(name: str) -> str:
    return os.environ.get(f"GATE_{name.upper().replace('-', '_')}", "").strip()


def _flag(name: str, *, default: bool = False) -> bool:
    try:
        return values.boolean(_input(name)) if _input(name) else default
    except ValueError as error:
        raise InputError(f"The action's input {name} {error}") from None


def _gate_arguments() -> list[str]:
    files = _files(_input("scenario"))
    options = [f"--{name}={_one_line(name)}" for name in _PASSED_ON if _input(name)]
    options += [f"--set={each.strip()}" for each in re.split(r"\n|,?\s(?=[\w-]+=)", _input("set")) if each.strip()]
    options += [f"--{name}" for name in ("accept-untested", "accept-dco-loss") if _flag(name)]
    if (backend := os.environ.get("BACKEND", "auto")) not in ("", "auto"):
        options.append(f"--backend={backend}")
    if not (base := _input("base")):
        commit = _base_commit([*files, _input("dockerfile")])
        return ["gate", f"--base-ref={commit}" if commit else "--no-base", *files, *options]
    if files[1:] or patterns.is_pattern(files[0]):
        raise InputError("The action's input base goes with one file in scenario. For several, leave base out.")
    if _input("dockerfile") and not _input("base-image") and (commit := _base_commit([_input("dockerfile")])):
        options.append(f"--build-ref={commit}")
    return ["gate", _not_an_option(base), files[0], *options]


def _one_line(name: str) -> str:
    return ",".join(_input(name).splitlines())


def _files(typed: str) -> list[str]:
    """One to a line, or parted by spaces or commas. A line that names a file, or matches one, stays whole."""
    found = []
    for line in filter(None, map(str.strip, typed.splitlines())):
        if os.path.lexists(line) or (patterns.is_pattern(line) and patterns.matches(line)):
            found.append(line)
            continue
        words = shlex.shlex(line.removeprefix("- "), posix=True)
        words.whitespace, words.whitespace_split = " \t,", True
        try:
            found += words
        except ValueError:
            raise InputError("The action's input scenario has a quote that is not closed. Close it.") from None
    if not found:
        raise InputError("Give the action a scenario: a file, several, or a pattern like sites/*.conf.")
    return list(map(_not_an_option, found))


def _not_an_option(name: str) -> str:
    return f"./{name}" if name.startswith("-") else name


def _base_commit(names: list[str]) -> str | None:
    given, event_name, event = _input("base-ref"), os.environ.get("GITHUB_EVENT_NAME", ""), _event()
    if not given and github_base.has_no_base(event_name, event, os.environ.get("GITHUB_REF", "")):
        return None
    if not given and not github_base.has_a_base(event_name, event) and (_input("image") or _input("base-image")):
        return None
    top = checkout_of(list(filter(None, names)))
    return github_base.base_commit(top, given, event_name, event) if top else "HEAD"


def _event() -> dict[str, Any]:
    path = os.environ.get("GITHUB_EVENT_PATH")
    return dict(json.loads(Path(path).read_bytes())) if path else {}


def _benchmark(out: Path) -> dict[str, str]:
    """Returns that output, unless there are no figures: github-action-benchmark fails on an empty list."""
    runs = map(read_run, [out, *sorted(out.glob(f"{GATES_FURTHER_RUNS}-*"))])
    if not (figures := [figure for run in runs for figure in run_as_benchmark(run)]):
        return {}
    write_own_file(out / "benchmark.json", json.dumps(figures, indent=2) + "\n")
    return {"benchmark": str(out / "benchmark.json")}


if __name__ == "__main__":
    sys.exit(act())
