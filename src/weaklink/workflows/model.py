"""Fits a class model to native timings, and tries it on random protocols that are really executed."""

import platform
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager

from weaklink import __version__, interruption
from weaklink.errors import HostError
from weaklink.lab import locks
from weaklink.outputs import write_own_file
from weaklink.progress import Work, progress
from weaklink.results.class_model import ClassModel, FitError, ModelScore
from weaklink.results.run import Run
from weaklink.results.timing import Timing
from weaklink.sampling.recording import Recording, RunOptions, open_run
from weaklink.scenario.load import Scenario
from weaklink.timing import classes
from weaklink.timing.agreement import agreement, random_protocols
from weaklink.timing.classes import fit_cubic, load_model
from weaklink.timing.drift import Round, least, steadied
from weaklink.timing.native import LIBRARIES, RSA_KEYS, Job, Timer, built_timer
from weaklink.tools.host_facts import HostFacts, Tools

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
    with _timing("One cubic for each class of operation", options) as (recording, timers):
        timings = _time_classes(timers, seconds)
        recording.keep_timings(timings)
        _keep_model(recording, timings, timers)
    return recording.run()


def validate(options: RunOptions, seconds: float, count: int, seed: int, model: ClassModel | None) -> Run:
    description = f"{count:,} random protocols, executed and estimated"
    with _timing(description, options) as (recording, timers):
        if not model:
            model = _keep_model(recording, _time_classes(timers, seconds * _FIT_SHARE), timers)
            seconds *= 1 - _FIT_SHARE
        paper, scores = load_model(classes.PAPER), []
        protocols = [(size, each) for size in _TRIAL_SIZES for each in random_protocols(count, seed, size)]
        jobs = [
            [(each.kind, _TRIAL_ALGORITHMS.get(each.kind, _TRIAL_RSA), size) for each in protocol.operations]
            for size, protocol in protocols
        ]
        rows = [
            Timing(test="protocol", bytes=size, protocol=int(each.name), operations=len(each.operations))
            | {"measured_ns": measured or 0, "fitted_cost": each.cost(model), "paper_cost": each.cost(paper)}
            for (size, each), measured in zip(protocols, _timed(timers[0], jobs, seconds, steadied), strict=True)
        ]
        if not all(row["measured_ns"] and row["fitted_cost"] > 0 for row in rows):
            raise HostError(f"{timers[0].version} cannot run these protocols, or the model gives one no cost.")
        recording.keep_timings(rows)
        for size in _TRIAL_SIZES:
            sized = [row for row in rows if row["bytes"] == size]
            measured = [row["measured_ns"] for row in sized]
            fitted = agreement([row["fitted_cost"] for row in sized], measured)
            papers = agreement([row["paper_cost"] for row in sized], measured)
            target = _PAPERS_ERROR_PERCENT.get(size)
            met = fitted.wrongly_ranked_percent - (fitted.margin_percent or 0) < target if target else None
            scores.append(ModelScore(size, fitted, papers, target, met))
        recording.facts.scores, recording.facts.seed, recording.facts.executed_with = scores, seed, timers[0].version
        recording.save_facts()
    return recording.run()


@contextmanager
def _timing(description: str, options: RunOptions) -> Iterator[tuple[Recording, list[Timer]]]:
    with interruption.deferred(), ExitStack() as stack:
        timers, lacking = [], []
        for library in LIBRARIES:
            try:
                timers.append(stack.enter_context(built_timer(library)))
            except HostError as error:
                lacking.append(str(error))
        if not timers:
            raise HostError(lacking[0])
        stack.enter_context(locks.locked_cores(locks.own_cores()))
        recording = stack.enter_context(open_run(Scenario(options.kind, [], description), options, None))
        recording.facts.host = HostFacts(machine=platform.machine(), kernel=platform.release())
        recording.facts.tools = Tools(libraries=", ".join(timer.version for timer in timers), weaklink=__version__)
        recording.facts.warnings = lacking
        recording.save_facts()
        yield recording, timers


def _timed(
    timer: Timer, jobs: Sequence[Job], seconds: float, settle: Callable[[Sequence[Round]], Mapping[int, float]]
) -> list[float | None]:
    steps, done = 5, 0
    with progress(f"Timing {timer.version}", Work.exactly(steps, seconds / steps)) as shown:

        def tick(elapsed: float) -> None:
            nonlocal done
            while done < min(steps, round(steps * elapsed / seconds)):
                shown.advance(f"{len(jobs):,} timings a round")
                done += 1

        rounds = timer.rounds(jobs, seconds, tick)
    times = settle(rounds) if rounds[0] else {}
    return [times.get(index) for index in range(len(jobs))]


def _time_classes(timers: Sequence[Timer], seconds: float) -> list[Timing]:
    grid = [(kind, name, size) for kind, names in _ALGORITHMS.items() for name in names for size in _FIT_SIZES]
    return [
        {"test": "operation", "library": timer.version, "class": kind, "algorithm": name, "bytes": size, "ns": time}
        for timer in timers
        for (kind, name, size), time in zip(
            grid, _timed(timer, [[each] for each in grid], seconds / len(timers), least), strict=True
        )
        if time
    ]


def _keep_model(recording: Recording, timings: Sequence[Timing], timers: Sequence[Timer]) -> ClassModel:
    times: dict[str, dict[int, list[float]]] = {kind: {size: [] for size in _FIT_SIZES} for kind in classes.CLASSES}
    for each in timings:
        times[each["class"]][each["bytes"] or 0].append(each["ns"] / 1000)
    means = {kind: list(map(statistics.mean, by_size.values())) for kind, by_size in times.items()}
    model = ClassModel.model_validate(
        {"description": f"Fitted to {' and '.join(timer.version for timer in timers)} on {platform.machine()}"}
        | {"unit": "µs", "sizes": (_FIT_SIZES[0], _FIT_SIZES[-1])}
        | {"classes": {kind: fit_cubic(_FIT_SIZES, means[kind]) for kind in means}}
    )
    errors = {}
    for kind, by_size in times.items():
        misses, largest = abs(model.curves[kind](_FIT_SIZES) - means[kind]), by_size[_FIT_SIZES[-1]]
        errors[kind] = FitError(
            algorithms=len(by_size[_FIT_SIZES[0]]),
            error_percent=100 * float(misses.mean()) / max(means[kind]),
            worst_error_percent=100 * float((misses / means[kind]).max()),
            spread=max(largest) / min(largest),
        )
    recording.facts.model, recording.facts.fit_errors = model, errors
    recording.save_facts()
    write_own_file(recording.store.folder / classes.MODEL_FILE, model.as_yaml())
    return model
