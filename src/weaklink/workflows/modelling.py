"""Fits a class model to native timings, and tries it on random protocols that are really executed."""

import platform
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from typing import Any

from weaklink import __version__, interruption
from weaklink.costmodel import classes
from weaklink.costmodel.classes import ClassModel, load_model
from weaklink.costmodel.curve import fit_polynomial
from weaklink.costmodel.trial import agreement, random_protocols
from weaklink.errors import HostError
from weaklink.files import write_file
from weaklink.lab import locks
from weaklink.measure.drift import Round, least, paced
from weaklink.measure.native import LIBRARIES, RSA_KEYS, Job, Timer, built_timer
from weaklink.results.publish import publish
from weaklink.results.store import Store, check_unused, create_store, fresh_folder
from weaklink.results.summary import Run
from weaklink.workflows.progress import progress, say
from weaklink.workflows.recording import keeping
from weaklink.workflows.run import RunOptions

_FIT_SIZES = (8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 12288, 16384)
_MODES = ("ECB", "CBC", "CFB", "OFB", "CTR")
_CIPHERS = (
    *(f"{name}-{bits}-{mode}" for name in ("AES", "CAMELLIA") for bits in (128, 192, 256) for mode in _MODES),
    *(f"DES-EDE3-{mode}" for mode in _MODES[:4]),
)
_ALGORITHMS = {
    **dict.fromkeys((classes.ENCRYPT, classes.DECRYPT), _CIPHERS),
    classes.HASH: ("MD5", "SHA1", "RIPEMD160", "SHA256", "SHA512"),
    **dict.fromkeys((classes.PUBLIC, classes.PRIVATE), RSA_KEYS),
}
_TRIAL_SIZES = (10, 40, 80, 150, 300)
_TRIAL_ALGORITHMS = {classes.ENCRYPT: "AES-128-CBC", classes.DECRYPT: "AES-128-CBC", classes.HASH: "SHA1"}
_TRIAL_RSA = "RSA-2048"
_PAPERS_ERROR_PERCENT = {10: 7.12, 80: 2.9, 300: 1.85}
_FIT_SHARE = 0.15  # of a validation's time


def fit(options: RunOptions, seconds: float) -> Run:
    with _timing("model-fit", "One cubic for each class of operation", options) as (store, timers):
        timings = _time_classes(timers, seconds)
        store.add_timings(timings)
        _keep_model(store, timings, timers)
    return publish(store.folder)


def validate(options: RunOptions, seconds: float, count: int, seed: int, model: ClassModel | None) -> Run:
    description = f"{count:,} random protocols, executed and estimated"
    with _timing("model-validate", description, options) as (store, timers):
        if not model:
            model = _keep_model(store, _time_classes(timers, seconds * _FIT_SHARE), timers)
            seconds *= 1 - _FIT_SHARE
        models, scores = {"fitted": model, "paper": load_model(classes.PAPER)}, []
        protocols = [(size, each) for size in _TRIAL_SIZES for each in random_protocols(count, seed, size)]
        jobs = [
            [(each.kind, _TRIAL_ALGORITHMS.get(each.kind, _TRIAL_RSA), size) for each in protocol.operations]
            for size, protocol in protocols
        ]
        rows: list[dict[str, Any]] = [
            {"test": "protocol", "bytes": size, "protocol": int(protocol.name), "operations": len(protocol.operations)}
            | {"measured_ns": measured, **{f"{name}_cost": protocol.cost(each) for name, each in models.items()}}
            for (size, protocol), measured in zip(protocols, _timed(timers[0], jobs, seconds, paced), strict=True)
        ]
        if not all(row["measured_ns"] and row["fitted_cost"] > 0 for row in rows):
            raise HostError(f"{timers[0].version} cannot run these protocols, or the model gives one no cost.")
        store.add_timings(rows)
        for size in _TRIAL_SIZES:
            measured, *estimated = (
                [row[column] for row in rows if row["bytes"] == size]
                for column in ("measured_ns", "fitted_cost", "paper_cost")
            )
            score = {name: asdict(agreement(costs, measured)) for name, costs in zip(models, estimated, strict=True)}
            target = _PAPERS_ERROR_PERCENT.get(size)
            met = target and score["fitted"]["wrongly_ranked_percent"] < target
            scores.append({"bytes": size, **score, "papers_error_percent": target, "met": met})
        store.record(scores=scores, seed=seed, executed_with=timers[0].version)
    return publish(store.folder)


@contextmanager
def _timing(kind: str, description: str, options: RunOptions) -> Iterator[tuple[Store, list[Timer]]]:
    if options.out:
        check_unused(options.out)
    with interruption.deferred(), ExitStack() as stack:
        timers, lacking = [], []
        for library in LIBRARIES:
            try:
                timers.append(stack.enter_context(built_timer(library)))
            except HostError as error:
                lacking.append(str(error))
        if not timers:
            raise HostError(lacking[0])
        stack.enter_context(locks.locked_cores(locks.own_cores(), 1, say))
        facts = {
            "scenario": {"name": kind, "description": description},
            "command": options.command,
            "host": {"machine": platform.machine(), "kernel": platform.release()},
            "tools": {"libraries": ", ".join(timer.version for timer in timers), "weaklink": __version__},
            "warnings": lacking,
        }
        store = stack.enter_context(create_store(options.out or fresh_folder(kind), kind, (), **facts))
        with keeping(store):
            yield store, timers


def _timed(
    timer: Timer, jobs: Sequence[Job], seconds: float, settle: Callable[[Sequence[Round]], Mapping[int, float]]
) -> list[float | None]:
    steps, done = 5, 0
    with progress(f"Timing {timer.version}", steps, seconds / steps) as shown:

        def tick(elapsed: float) -> None:
            nonlocal done
            if (reached := min(steps, round(steps * elapsed / seconds))) > done:
                shown.advance(f"{len(jobs):,} timings a round", reached - done)
                done = reached

        rounds = timer.rounds(jobs, seconds, tick)
    times = settle(rounds) if rounds[0] else {}
    return [times.get(index) for index in range(len(jobs))]


def _time_classes(timers: Sequence[Timer], seconds: float) -> list[dict[str, Any]]:
    grid = [(kind, name, size) for kind, names in _ALGORITHMS.items() for name in names for size in _FIT_SIZES]
    return [
        {"test": "operation", "library": timer.version, "class": kind, "algorithm": name, "bytes": size, "ns": time}
        for timer in timers
        for (kind, name, size), time in zip(
            grid, _timed(timer, [[each] for each in grid], seconds / len(timers), least), strict=True
        )
        if time
    ]


def _keep_model(store: Store, timings: Sequence[dict[str, Any]], timers: Sequence[Timer]) -> ClassModel:
    curves, errors = {}, {}
    for kind in classes.CLASSES:
        by_size = [
            [each["ns"] / 1000 for each in timings if (each["class"], each["bytes"]) == (kind, size)]
            for size in _FIT_SIZES
        ]
        means = list(map(statistics.mean, by_size))
        curves[kind] = curve = fit_polynomial(_FIT_SIZES, means, 3)
        misses = [abs(curve(size) - mean) for size, mean in zip(_FIT_SIZES, means, strict=True)]
        errors[kind] = {
            "algorithms": len(by_size[0]),
            "error_percent": 100 * statistics.mean(misses) / max(means),
            "worst_error_percent": 100 * max(miss / mean for miss, mean in zip(misses, means, strict=True)),
            "spread": max(by_size[-1]) / min(by_size[-1]),
        }
    description = f"Fitted to {' and '.join(timer.version for timer in timers)} on {platform.machine()}"
    model = ClassModel("fitted", curves, (_FIT_SIZES[0], _FIT_SIZES[-1]), "µs", description)
    store.record(model=model.document(), fit_errors=errors)
    write_file(store.folder / classes.MODEL_FILE, model.as_yaml())
    return model
