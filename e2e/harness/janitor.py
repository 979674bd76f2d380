"""Runs the binary under test on a sandbox's home."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from e2e.harness.paths import BINARY
from e2e.harness.sandbox import Command, Process, Sandbox

AGENT_IS_RUNNING = 75

# What a second container sees: none of the agent's processes.
OTHER_PID_NAMESPACE = ("unshare", "--pid", "--fork", "--mount-proc", "--kill-child")


@dataclass(frozen=True)
class Janitor:
    sandbox: Sandbox
    launcher: Command = ()
    flags: Command = ()
    """For every command."""

    def run(self, verb: str, *arguments: str, status: int = 0) -> str:
        return self.sandbox.run(self._command(verb, *arguments), status=status).stdout

    def json(self, verb: str, *arguments: str) -> Any:
        return json.loads(self.run(verb, "--json", *arguments))

    @contextmanager
    def watching(self, *policy: str) -> Iterator[Process]:
        with self.sandbox.background(self._command("watch", "--every", "1s", *policy)) as process:
            yield process

    def hook(self, *policy: str) -> Command:
        """What goes in front of an agent's command."""
        return self._command("run", *policy, "--")

    def _command(self, verb: str, *arguments: str) -> Command:
        return [*self.launcher, BINARY, verb, "--home", self.sandbox.home, *self.flags, *arguments]
