"""A slot: a cgroup, with a shell that stays open in it, since starting one for each step would take too long."""

import contextlib
import os
import re
import secrets
import select
import subprocess
import time
from collections.abc import Sequence

from weaklink import interruption
from weaklink.errors import SampleError, StepFailed, Unsupported
from weaklink.lab.commands import SEARCH_PATH, last_lines

_PATIENCE_SECONDS = 90
_START_SECONDS = 600  # a busy engine can take minutes
_PIPE_BYTES = 2**16  # all that a pipe holds; asking for more at each read would fragment the heap


class Slot:
    def __init__(self, handle: str, arguments: Sequence[str], *, inherit_environment: bool) -> None:
        self.handle = handle  # what its backend calls it
        self.cgroup_files: tuple[str, ...] = ()  # as the hub sees them
        self._process = subprocess.Popen(
            arguments,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={**(os.environ if inherit_environment else {}), "PATH": SEARCH_PATH},
            start_new_session=True,
        )
        self._marker = secrets.token_hex(8)
        self._answer = re.compile(rf"\n{self._marker} (\d+)\n".encode())
        self._received = bytearray()
        self._unanswered = 0
        # If weaklink is killed, the shell reads end-of-file and takes its own children with it.
        self.submit("trap 'kill -KILL 0' EXIT; trap exit PIPE; unset OPENSSL_ia32cap OPENSSL_armcap; export LC_ALL=C")
        self._is_starting = True  # which is never cut short, so that nothing appears after the clean-up
        try:
            self.pid = int(self.run("echo $$"))  # as every slot sees it
        except SampleError:
            self.close()
            raise
        self._is_starting = False

    def submit(self, script: str) -> None:
        """Start a script without waiting; `result` gives the outcome of the last one submitted."""
        assert self._process.stdin
        try:
            self._process.stdin.write(
                f"{{ {script}\n}} </dev/null 2>&1; printf '\\n{self._marker} %d\\n' $?\n".encode()
            )
            self._process.stdin.flush()
        except (OSError, ValueError):
            raise SampleError("a shell in the lab has ended") from None
        self._unanswered += 1

    def result(self) -> str:
        status, output = 0, ""
        while self._unanswered:
            status, output = self._next_answer()
            self._unanswered -= 1
        if status == Unsupported.exit_code:
            raise Unsupported(last_lines(output, 1))
        if status:
            raise StepFailed(f"a step in the lab failed: {last_lines(output)}")
        return output

    def run(self, script: str) -> str:
        self.submit(script)
        return self.result()

    def _next_answer(self) -> tuple[int, str]:
        assert self._process.stdout
        patience = _START_SECONDS if self._is_starting else _PATIENCE_SECONDS
        deadline = time.monotonic() + patience
        searched = 0  # output can run to many megabytes, so each part is searched only once
        while not (found := self._answer.search(self._received, searched)):
            searched = max(0, len(self._received) - 2 * len(self._marker))
            if not select.select([self._process.stdout], [], [], 1)[0]:
                if not self._is_starting:
                    interruption.check()
                if time.monotonic() > deadline:
                    raise SampleError(f"a step in the lab hung for {patience} s")
            elif chunk := os.read(self._process.stdout.fileno(), _PIPE_BYTES):
                self._received += chunk
            else:
                raise SampleError(
                    f"a shell in the lab has ended: {last_lines(self._received.decode(errors='replace'))}"
                )
        output, self._received = self._received[: found.start()], self._received[found.end() :]
        return int(found[1]), output.decode(errors="replace")

    def hang_up(self) -> None:
        """The shell then ends by itself."""
        for pipe in (self._process.stdin, self._process.stdout):
            with contextlib.suppress(OSError):
                assert pipe
                pipe.close()

    def close(self) -> None:
        self.hang_up()
        try:
            self._process.wait(timeout=2)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
