"""Times primitives with `openssl speed`, and sets the forum rule beside real tunnels."""

import platform
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from weaklink import __version__, interruption
from weaklink.cpu.model import Cpu, switched_aes
from weaklink.cpu.predict import Catalogue
from weaklink.cpu.signatures import signature_cost
from weaklink.errors import HostError, SampleError, Unsupported
from weaklink.lab import locks
from weaklink.lab.commands import find_program, run_command
from weaklink.lab.packages import install_cure
from weaklink.measure.labs import Labs
from weaklink.measure.sampler import Sampler, open_samplers
from weaklink.progress import Work, progress
from weaklink.results.run import Run
from weaklink.results.sample import Outcome
from weaklink.results.timing import Timing
from weaklink.sampling.cases import take_samples
from weaklink.sampling.forecast import OVERHEAD_SECONDS
from weaklink.sampling.recording import Recording, RunOptions, open_run
from weaklink.scenario.algorithms import CIPHERS, SIGNATURES
from weaklink.scenario.load import Scenario
from weaklink.timing.primitives import EmulatedSpeed, self_test_seconds, time_on_host
from weaklink.tools.host_facts import Tools
from weaklink.tools.mask import instructions_in, mask_for, mask_held

ALGORITHMS = (
    *("AES-128-GCM", "AES-256-GCM", "CHACHA20-POLY1305", "AES-256-CBC", "SHA1", "SHA256"),
    *("RSA-2048", "DSA-2048", "ECDSA-P256"),
)
SIZES = (16, 64, 256, 1024, 1500, 8192, 16384)
_FORUM_RULE = 3200  # ÷ the self-test's seconds, by the pfSense forums
_MOST_TUNNELS = 3
_TUNNEL_SAMPLES = 2


@dataclass(frozen=True)
class CryptoRequest:
    algorithms: Sequence[str] = ALGORITHMS
    sizes: Sequence[int] = SIZES
    seconds: int = 1
    what_if_aes: bool = False  # also lend AES instructions to a CPU that has none
    tunnels: bool = True

    @property
    def tunnel_ciphers(self) -> list[str]:
        ciphers = [name for name in self.algorithms if name in CIPHERS]
        return ciphers[-_MOST_TUNNELS:] if self.tunnels else []


_Job = tuple[Timing, Callable[[], Timing]]  # what is known of a row beforehand, and how to get the rest


def crypto(scenario: Scenario, request: CryptoRequest, options: RunOptions, labs: Labs) -> Run:
    """The scenario names one CPU, and holds the tunnels to measure."""
    cpu = Catalogue(scenario.cases, scenario.files).cpus.get(scenario.cases[0].cpu)
    cases, no_lab = dict(enumerate(scenario.cases, 1) if request.tunnel_ciphers else ()), None
    if not (cpu or find_program("openssl")):
        raise HostError(f"openssl is missing. {install_cure('openssl')}")
    try:
        with interruption.deferred():
            if cases and not cpu:
                labs.build(None)
    except HostError as error:
        no_lab = Unsupported(error)  # the host's own speeds need none
    with open_run(scenario, options, labs if cpu else None, cases) as recording:
        if not cpu:
            _time_host(recording, request)
        if no_lab:
            for case in cases.values():
                recording.keep(case, Outcome(problem=no_lab))
        elif cpu or cases:
            with open_samplers(labs, list(map(recording.predict, scenario.cases))) as (sampler,):
                recording.describe_lab(sampler.lab())
                if cpu:
                    _time_all(
                        recording, list(_emulated_jobs(EmulatedSpeed(sampler.lab()), cpu, request)), request.seconds
                    )
                _forum_rule(recording, sampler, cpu)
    return recording.run()


def _time_host(recording: Recording, request: CryptoRequest) -> None:
    recording.facts.tools = Tools(weaklink=__version__)
    recording.facts.host_openssl = run_command(["openssl", "version"]).strip()
    recording.save_facts()
    instructions = instructions_in(run_command(["openssl", "info", "-cpusettings"])) or frozenset()
    has_aes = "aes" in instructions
    masks: dict[bool, Mapping[str, str]] = {has_aes: {}}
    if has_aes:
        masks[False] = mask_for(switched_aes(instructions, False), platform.machine())
        if not mask_held(masks[False], run_command(["openssl", "info", "-cpusettings"], environment=masks[False])):
            raise HostError("OpenSSL ignored the instruction-set mask. Use OpenSSL 3.")
    jobs: list[_Job] = [
        (
            known | {"cpu": "host"},
            partial(time_on_host, known["algorithm"], known["bytes"], request.seconds, masks[aes]),
        )
        for aes, known in _grid(request, list(masks))
    ]
    with locks.locked_cores(locks.own_cores()):
        _time_all(recording, jobs, request.seconds)


def _grid(request: CryptoRequest, aes_modes: Sequence[bool]) -> Iterator[tuple[bool, Timing]]:
    """The first of `aes_modes` is the CPU's own."""
    for algorithm in request.algorithms:
        is_aes, test = algorithm.startswith("AES"), "signature" if algorithm in SIGNATURES else "speed"
        for aes in aes_modes if is_aes else aes_modes[:1]:
            for size in request.sizes if test == "speed" else [None]:
                yield aes, Timing(test=test, algorithm=algorithm, aes_instructions=aes if is_aes else None, bytes=size)


def _emulated_jobs(speed: EmulatedSpeed, cpu: Cpu, request: CryptoRequest) -> Iterator[_Job]:
    modes = [True, False] if "aes" in cpu.instructions else [False, *[True] * request.what_if_aes]
    variants = {aes: cpu.with_aes_instructions(aes) for aes in modes}
    for aes, known in _grid(request, modes):
        algorithm, variant = known["algorithm"], variants[aes]
        doubt = variant.origin(algorithm) if known["bytes"] else signature_cost(cpu, algorithm).doubt
        if variant is not cpu:
            doubt = f"{cpu.name} as it would be {'with' if aes else 'without'} AES instructions"
        note = "; ".join(filter(None, ("follows from the profile", doubt)))
        known |= {"cpu": cpu.name, "evidence": "estimated" if doubt else "derived", "note": note}
        yield known, partial(speed.time, variant, algorithm, known["bytes"], request.seconds)


def _time_all(recording: Recording, jobs: Sequence[_Job], seconds: float) -> None:
    with progress("Timing", Work.exactly(len(jobs), seconds + OVERHEAD_SECONDS)) as shown:
        for known, time in jobs:
            try:
                timing = known | {"status": "ok"} | time()
            except (SampleError, Unsupported) as error:
                timing = known | {"status": "failed", "note": str(error)}
            recording.keep_timings([timing])
            shown.advance(" ".join(map(str, filter(None, (known["algorithm"], known["bytes"])))))


def _forum_rule(recording: Recording, sampler: Sampler, cpu: Cpu | None) -> None:
    """On an emulated CPU, the self-test gets the share of a core that the same cipher's tunnel got."""
    for case, record in recording.records.items():
        take_samples(recording, [sampler], {case: _TUNNEL_SAMPLES})
        try:
            if not record.problem:
                seconds = self_test_seconds(sampler.lab(), str(case.cipher), cpu, record.samples[-1].device_share)
                known = Timing(
                    test="forum rule", cpu=case.cpu, algorithm=str(case.cipher), case_id=record.id, status="ok"
                )
                recording.keep_timings([known | {"seconds": seconds, "rule_mbit_s": _FORUM_RULE / seconds}])
        except (SampleError, Unsupported) as error:
            recording.keep(case, Outcome(problem=error))
