"""A compose project in a scratch folder, and the blocks that the documentation offers for one."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

from e2e.agents.opencode.api import Api
from e2e.containers.docker import client, inspect, logs
from e2e.harness.paths import REPOSITORY

# One project at a time for each test process.
NAME = f"e2e-{os.getpid()}"
WORKSPACE = Path("/workspace")


def documented(page: str, heading: str, language: str = "yaml") -> list[str]:
    """The code blocks between a heading and the next."""
    text = (REPOSITORY / page).read_text()
    section = text.partition(f"# {heading}\n")[2].partition("\n##")[0]
    blocks = re.findall(rf"^```{language}\n(.*?)^```", section, re.DOTALL | re.MULTILINE)
    if not blocks:
        raise AssertionError(f'{page} has no {language} block under "{heading}"')
    return blocks


class Project:
    def __init__(self, folder: Path, variables: Mapping[str, str] | None = None) -> None:
        self.folder = folder
        self._variables = {"COMPOSE_PROJECT_NAME": NAME, **(variables or {})}
        self._files: list[str] = []

    def add(self, text: str) -> None:
        """Adds a compose file, which overrides the earlier ones."""
        file = self.folder / f"compose-{len(self._files)}.yml"
        file.write_text(text)
        self._files.append(f"--file={file}")

    def compose(self, *arguments: str, status: int = 0) -> CompletedProcess[str]:
        options = (f"--project-directory={self.folder}", *self._files)
        return client("docker-compose", *options, *arguments, env=self._variables, status=status)

    def up(self, api: Api, service: str, *more_arguments: str) -> Api:
        """Returns when the service's OpenCode answers."""
        self.compose("up", "--detach", service, *more_arguments)

        def require_running() -> None:
            if not self.state(service)["Running"]:
                raise AssertionError(f"{service} has exited:\n{self.logs(service)}")

        api.await_ready(require_running)
        return api

    def container(self, service: str) -> str:
        return f"{NAME}-{service}-1"

    def state(self, service: str) -> Any:
        return inspect(self.container(service))["State"]

    def logs(self, service: str) -> str:
        return logs(self.container(service))

    def down(self) -> None:
        self.compose("--profile=*", "down", "--timeout=2")
