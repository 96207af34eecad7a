"""What a run says of itself: each field is a key of its table `run`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from weaklink.emulation.host_cost import HostCost
from weaklink.results.advice import BoxAdvice
from weaklink.results.buying import BuyersAdvice
from weaklink.results.class_model import ClassModel, FitError, ModelScore
from weaklink.results.verdict import GateResult
from weaklink.scenario.case import Value
from weaklink.tools.host_facts import Build, HostFacts, Tools

Kind = Literal["scenario", "validation", "gate", "advice", "crypto", "model-fit", "model-validate"]
Shard = tuple[PositiveInt, Annotated[int, Field(ge=1, le=10**6)]]  # the Ith of N
WHOLE = (1, 1)


@dataclass(frozen=True)
class ScenarioFacts:
    name: Annotated[str, Field(min_length=1)]
    description: str = ""
    text: str = ""
    overrides: Sequence[str] = ()
    listed: Sequence[str] = ()  # the settings that were given several values
    seconds: float | None = None  # these four are None where the scenario leaves them open
    repeats: int | None = None
    precision: float | None = None
    min_mbit_s: float | None = None
    fingerprint: str = ""  # of those four, of the cases of all shards, and of their payloads
    fingerprint_is_old: bool = False  # then it can match only that of another run of its release


@dataclass(frozen=True)
class ConfigFacts:
    """What a later gate must know of a config, beyond its settings."""

    offload_versions: list[str]  # of OpenVPN, under which it can use DCO
    offered_ciphers: list[str]
    site_cases: Sequence[dict[str, Value]] = ()  # since sites with the same settings share a row


@dataclass(frozen=True)
class MergedShard:
    shard: Shard
    started_at: str
    build: Build | None
    host: HostFacts | None
    tools: Tools | None
    calibration: dict[str, HostCost] | None


@dataclass(frozen=True)
class LaterHost:
    """One that a run was resumed on."""

    resumed_at: str
    host: HostFacts
    tools: Tools
    calibration: dict[str, HostCost]


class Facts(BaseModel):
    model_config = ConfigDict(defer_build=True)  # most commands never read a run

    format_version: int
    kind: Kind
    started_at: str
    command: list[str] = []  # what repeats the run
    scenario: ScenarioFacts
    shard: Shard = WHOLE
    profiles: dict[str, str] = {}  # each file's text, by name
    cpu_titles: dict[str, str] = {}
    constants: str  # the fingerprint of the model that made costs of those profiles
    config_notes: list[str] = []
    build: Build | None = None
    host: HostFacts = HostFacts()
    tools: Tools = Tools()
    calibration: dict[str, HostCost] = {}
    warnings: list[str] = []

    # Each of these is of some kinds of run only.
    later_hosts: list[LaterHost] | None = None
    configs: dict[str, ConfigFacts] | None = None  # a site's by its path from the scenario; the scenario's own by ""
    merged: list[MergedShard] | None = None
    gate: GateResult | None = None
    advice: BoxAdvice | BuyersAdvice | None = None
    findings: list[str] | None = None  # the advice, in the words that the user was given
    host_openssl: str | None = None
    model: ClassModel | None = None
    fit_errors: dict[str, FitError] | None = None
    scores: list[ModelScore] | None = None
    seed: int | None = None
    executed_with: str | None = None

    def as_json(self) -> dict[str, Any]:
        return {key: value for key, value in self.model_dump(mode="json").items() if value is not None}
