"""Runs the real command line, and words what was found."""

import itertools
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from weaklink.errors import HostError
from weaklink.lab.commands import last_lines, run_command
from weaklink.lab.image import stock_image
from weaklink.report.table import number
from weaklink.results.result import Result
from weaklink.results.run import Run
from weaklink.results.store import read_run

HERE = Path(__file__).parent
WEAKLINK = [sys.executable, "-m", "weaklink"]


@dataclass(frozen=True)
class Finding:
    what: str
    value: str
    target: str = ""
    met: bool | None = None


def at_most(what: str, value: float, limit: float) -> Finding:
    return Finding(what, _shown(value), f"≤ {limit:g}", value <= limit)


def at_least(what: str, value: float, limit: float) -> Finding:
    return Finding(what, _shown(value), f"≥ {limit:g}", value >= limit)


def _shown(value: float) -> str:
    return str(value) if isinstance(value, int) else number(value)


def percent_apart(value: float, reference: float) -> float:
    return 100 * abs(value / reference - 1)


@dataclass
class Bench:
    backend: str
    folder: Path
    source: Path | None = None  # of another release, to run in place of this one
    _numbers: Iterator[int] = field(default_factory=itertools.count)

    def fresh(self, suffix: str = "") -> Path:
        return self.folder / f"{next(self._numbers)}{suffix}"

    def scenario(self, text: str) -> str:
        (path := self.fresh(".yaml")).write_text(text)
        return str(path)

    def weaklink(
        self, *arguments: object, fine: tuple[int, ...] = (0,)
    ) -> tuple["subprocess.CompletedProcess[str]", float]:
        """With the seconds that it took."""
        command = [*WEAKLINK, *map(str, arguments)]
        environment = {**os.environ, "PYTHONPATH": str(self.source or ""), "PYTHONDONTWRITEBYTECODE": ""}
        started = time.monotonic()
        done = subprocess.run(command, capture_output=True, text=True, cwd=self.folder, env=environment)
        if done.returncode not in fine:
            raise HostError(f"weaklink {arguments[0]}: {last_lines(done.stderr + done.stdout)}")
        return done, time.monotonic() - started

    def timed_run(self, scenario: str, *arguments: object, backend: str | None = None) -> tuple[Run, float]:
        out = self.fresh()
        _, seconds = self.weaklink("run", scenario, "--backend", backend or self.backend, "--out", out, *arguments)
        return read_run(out), seconds

    def printed_run(self, scenario: str) -> tuple[list[dict[str, Any]], float]:
        """Its cases as that release itself sums them up."""
        done, seconds = self.weaklink("run", scenario, "--backend", self.backend, "--out", self.fresh(), "--json")
        return json.loads(done.stdout)["cases"], seconds

    def rows(self, text: str, *arguments: object, backend: str | None = None) -> list[Result]:
        return self.timed_run(self.scenario(text), *arguments, backend=backend)[0].rows

    def rates(self, text: str, *arguments: object, backend: str | None = None) -> list[float]:
        return [row.rate for row in self.rows(text, *arguments, backend=backend)]

    @contextmanager
    def slower_build(self, extra_cpu: float) -> Iterator[list[str]]:
        """The arguments that name an OpenVPN which burns so much more CPU time."""
        (context := self.fresh()).mkdir()
        run_command(
            ["cc", "-O2", "-shared", "-fPIC", f"-DEXTRA={extra_cpu}", "-o", f"{context}/burn.so", f"{HERE}/burn.c"]
        )
        library = "/usr/local/sbin/burn.so" if self.backend == "docker" else context / "burn.so"
        (program := context / "openvpn").write_text(f'#!/bin/sh\nLD_PRELOAD={library} exec /usr/sbin/openvpn "$@"\n')
        program.chmod(0o755)
        if self.backend != "docker":
            yield ["--openvpn", str(program)]
            return
        (context / "Dockerfile").write_text(f"FROM {stock_image()}\nCOPY burn.so openvpn /usr/local/sbin/\n")
        image = f"weaklink-bench:{os.getpid()}"
        run_command(["docker", "build", "--quiet", "--network=none", "--tag", image, str(context)])
        try:
            yield ["--image", image]
        finally:
            run_command(["docker", "image", "rm", image])
