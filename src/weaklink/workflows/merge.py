"""Joins the shards of one scenario into one run."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from weaklink.command_line import without_option
from weaklink.errors import InputError
from weaklink.results.facts import WHOLE, Facts, MergedShard
from weaklink.results.folder import unused_folder
from weaklink.results.likeness import differences, is_same_build, why_not_alike
from weaklink.results.run import Run
from weaklink.results.store import create_store, read_run
from weaklink.sampling.publish import publish

_MOST_NAMED = 50  # missing shards


def merge(paths: Sequence[Path], out: Path, *, allow_missing: bool) -> Run:
    out = unused_folder(out)
    runs = [read_run(path) for path in paths]
    _check_alike(runs)
    missing = _missing_shards(runs)
    for run in runs:
        if not (allow_missing or any(row.samples for row in run.rows)) and any(
            row.problem == "unmeasured" for row in run.rows
        ):
            raise InputError(
                f"{run.folder} has no samples: that run ended early. "
                "Finish it with --resume, or merge what there is with --allow-missing."
            )
    total = runs[0].facts.shard[1]
    named = ", ".join(f"{shard}/{total}" for shard in missing[:_MOST_NAMED]) + (
        ", ..." if missing[_MOST_NAMED:] else ""
    )
    if missing and not allow_missing:
        raise InputError(f"These shards are missing: {named}. Add them, or merge the rest with --allow-missing.")
    facts = _merged_facts(runs)
    if missing:
        facts.warnings.append(f"These shards are missing, and so are their cases: {named}.")

    made = [folder for folder in (out, *out.parents) if not folder.exists()]
    with create_store(out, facts) as store, ExitStack() as undo:
        for folder in reversed(made):
            undo.callback(folder.rmdir)
        undo.callback(_empty, out)
        for path in paths:
            store.copy_from(path)
        merged = publish(read_run(out))
        undo.pop_all()
    return merged


def _check_alike(runs: Sequence[Run]) -> None:
    first = _first_with_a_lab(runs)
    for run in runs:
        if why := why_not_alike(first.facts, run.facts):
            raise InputError(f"{first.folder} and {run.folder} cannot be merged: {why}. Use `weaklink compare`.")
        if not is_same_build(first.facts, run.facts):
            raise InputError(
                f"{first.folder} and {run.folder} cannot be merged: they ran different OpenVPN builds. "
                "Run every shard with one build, or use `weaklink compare`."
            )


def _first_with_a_lab(runs: Sequence[Run]) -> Run:
    return next((run for run in runs if run.facts.tools.openvpn), runs[0])


def _merged_facts(runs: Sequence[Run]) -> Facts:
    facts = _first_with_a_lab(runs).facts.model_copy()
    shards = [run.facts for run in runs]
    facts.shard, facts.calibration = WHOLE, {}
    facts.command = without_option(facts.command, "--shard")
    facts.merged = [
        MergedShard(each.shard, each.started_at, each.build, each.host, each.tools, each.calibration) for each in shards
    ]
    facts.warnings = list(dict.fromkeys(line for each in shards for line in differences(facts, each)))
    facts.later_hosts = [host for each in shards for host in each.later_hosts or ()] or None
    return facts


def _empty(folder: Path) -> None:
    """It was empty before the merge, so all that is in it is the merge's."""
    for path in folder.iterdir():
        path.unlink()


def _missing_shards(runs: Sequence[Run]) -> list[int]:
    first = runs[0]
    seen: dict[int, Path] = {}
    for run in runs:
        if run.facts.kind != "scenario" or run.facts.merged:
            raise InputError(f"{run.folder} is not a shard. Merge only runs made by `weaklink run --shard I/N`.")
        shard, total = run.facts.shard
        if total != first.facts.shard[1]:
            raise InputError(f"{first.folder} and {run.folder} were split in different ways. Use one N in --shard I/N.")
        if shard in seen:
            raise InputError(f"{seen[shard]} and {run.folder} are both shard {shard}/{total}. Name one of them.")
        seen[shard] = run.folder
    return [shard for shard in range(1, first.facts.shard[1] + 1) if shard not in seen]
