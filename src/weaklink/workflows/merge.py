"""Joins the shards of one scenario into one run."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from weaklink.errors import InputError
from weaklink.results.compare import differences
from weaklink.results.folder import unused_folder
from weaklink.results.store import FORMAT_VERSION, create_store, read_run
from weaklink.results.summary import Run

_MOST_NAMED = 50  # missing shards


def merge(paths: Sequence[Path], out: Path, publish: Callable[[Run], Run], *, allow_missing: bool) -> Run:
    out = unused_folder(out)
    runs = [read_run(path) for path in paths]
    missing = _missing_shards(runs)
    for run in runs:
        if not (allow_missing or any(row.samples for row in run.rows)) and any(
            row.problem == "unmeasured" for row in run.rows
        ):
            raise InputError(
                f"{run.folder} has no samples: that run ended early. "
                "Finish it with --resume, or merge what there is with --allow-missing."
            )
    total = runs[0].facts["shard"][1]
    named = ", ".join(f"{shard}/{total}" for shard in missing[:_MOST_NAMED]) + (
        ", ..." if missing[_MOST_NAMED:] else ""
    )
    if missing and not allow_missing:
        raise InputError(f"These shards are missing: {named}. Add them, or merge the rest with --allow-missing.")
    warnings = list(dict.fromkeys(line for run in runs[1:] for line in differences(runs[0].facts, run.facts)))
    warnings += [f"These shards are missing, and so are their cases: {named}."] if missing else []

    facts: dict[str, Any] = {key: value for run in reversed(runs) for key, value in run.facts.items()}
    own = ("shard", "started_at", "host", "tools", "build", "calibration")
    facts |= {
        "shard": [1, 1],
        "merged": [{key: run.facts.get(key) for key in own} for run in runs],
        "warnings": warnings,
    }
    facts["command"] = without_option(facts.get("command", []), "--shard")
    facts.pop("calibration", None)
    made = [folder for folder in (out, *out.parents) if not folder.exists()]
    with create_store(out, facts | {"format_version": FORMAT_VERSION}) as store, ExitStack() as undo:
        for folder in reversed(made):
            undo.callback(folder.rmdir)
        undo.callback(_empty, out)
        for path in paths:
            store.copy_from(path)
        merged = publish(read_run(out))
        undo.pop_all()
    return merged


def _empty(folder: Path) -> None:
    """It was empty before the merge, so all that is in it is the merge's."""
    for path in folder.iterdir():
        path.unlink()


def without_option(command: Sequence[str], option: str) -> list[str]:
    """Less an option and its value."""
    pairs = zip(["", *command], command, strict=False)
    return [word for before, word in pairs if option not in (before, word.partition("=")[0])]


def _missing_shards(runs: Sequence[Run]) -> list[int]:
    first = runs[0]
    seen: dict[int, Path] = {}
    for run in runs:
        if run.facts["kind"] != "scenario" or "merged" in run.facts or "shard" not in run.facts:
            raise InputError(f"{run.folder} is not a shard. Merge only runs made by `weaklink run --shard I/N`.")
        if run.facts["scenario"].get("fingerprint") != first.facts["scenario"].get("fingerprint"):
            raise InputError(
                f"{first.folder} and {run.folder} are runs of different scenarios. Use `weaklink compare`."
            )
        shard, total = run.facts["shard"]
        if total != first.facts["shard"][1]:
            raise InputError(f"{first.folder} and {run.folder} were split in different ways. Use one N in --shard I/N.")
        if shard in seen:
            raise InputError(f"{seen[shard]} and {run.folder} are both shard {shard}/{total}. Name one of them.")
        seen[shard] = run.folder
    return [shard for shard in range(1, first.facts["shard"][1] + 1) if shard not in seen]
