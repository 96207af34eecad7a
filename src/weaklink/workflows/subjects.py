"""Loads what a scenario's cases name, so that bad files are found before any lab starts."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from weaklink.cpu.load import load_cpu
from weaklink.cpu.model import Cpu
from weaklink.cpu.payload import built_in_payload, file_payload
from weaklink.measure.subject import Subject
from weaklink.scenario.case import BUILT_IN_PAYLOADS, HOST, Case
from weaklink.scenario.feasibility import why_impossible
from weaklink.scenario.load import Scenario


class Subjects:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        names = dict.fromkeys(name for case in scenario.cases for name in (case.cpu, case.peer_profile))
        self.cpus = {name: load_cpu(name, scenario.files) for name in names if name != HOST}
        self._payloads = {
            name: built_in_payload(name) if name in BUILT_IN_PAYLOADS else file_payload(scenario.files[name])
            for name in {case.payload for case in scenario.cases}
        }
        self._published = {
            case: rate
            for name, cpu in self.cpus.items()
            for group in reversed(cpu.file.tunnels)
            if group.use != "context" and not group.borrowed
            for case, rate in group.cases(name)
        }

    def of(self, case: Case) -> Subject:
        return Subject(case, self._payloads[case.payload], self.cpus.get(case.cpu), self.cpus.get(case.peer_profile))

    def case_record(self, case_id: int, case: Case) -> dict[str, Any]:
        """A row for the store's table of cases."""
        record: dict[str, Any] = {"id": case_id, **case.settings(), "published_mbit_s": self._published.get(case)}
        if reason := why_impossible(case):
            return record | {"problem": "impossible", "reason": reason}
        if case.traffic != "ping" and (evidence := self.of(case).evidence()):
            return record | {"evidence": evidence.level, "evidence_note": evidence.note or None}
        return record

    def profile_texts(self) -> dict[str, str]:
        return {cpu.name: cpu.text for each in self.cpus.values() for cpu in _lineage(each)}

    def facts(self) -> dict[str, Any]:
        """What a stored run says of its scenario."""
        scenario = self.scenario
        described = ("name", "description", "text", "overrides", "seconds", "repeats", "min_mbit_s", "listed")
        return {
            "scenario": {name: getattr(scenario, name) for name in described} | {"fingerprint": self._fingerprint()},
            "profiles": self.profile_texts(),
            "config_notes": scenario.config.notes if scenario.config else [],
        }

    def _fingerprint(self) -> str:
        """Of all that decides the results; comments and spelling do not count."""
        scenario, defaults = self.scenario, Case("").settings()
        digest = hashlib.sha256(json.dumps([scenario.seconds, scenario.repeats, scenario.min_mbit_s]).encode())
        for case in scenario.cases:
            # Defaults are left out, so that a release which adds a setting still resumes older runs.
            digest.update(repr([item for item in case.settings().items() if item[1] != defaults[item[0]]]).encode())
        for cpu in (cpu for each in self.cpus.values() for cpu in _lineage(each)):
            digest.update(cpu.file.model_dump_json(exclude_defaults=True).encode())
        for name in sorted(self._payloads):
            digest.update(self._payloads[name].content)
        return digest.hexdigest()[:20]


def _lineage(cpu: Cpu | None) -> Iterator[Cpu]:
    while cpu:
        yield cpu
        cpu = cpu.parent
