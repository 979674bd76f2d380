"""docker-compose.example.yml, brought up on a scratch home that belongs to an ordinary user."""

import json
import os
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

from e2e.agents.opencode.api import PORT, Api, api_for
from e2e.agents.opencode.growth import BACKLOG_AGE_LIMIT
from e2e.agents.opencode.home import OFFLINE_ENVIRONMENT, Home
from e2e.containers.docker import client, inspect, logs
from e2e.containers.images import build_janitor, build_opencode
from e2e.harness.paths import REPOSITORY
from e2e.releases import Release

# In no passwd file, inside or outside the images.
OWNER = (4242, 4343)

# The model and the tests are on the engine's loopback, which is all the network that it has.
OVERRIDES = """
x-on-loopback: &on-loopback
  network_mode: host
  ports: !reset []
  environment: {offline}
services:
  opencode: *on-loopback
  opencode-hooked: *on-loopback
  janitor-sidecar:
    environment:
      JANITOR_OLDER_THAN: {age}
    healthcheck:
      interval: 1s
"""


class Deployment:
    def __init__(self, release: Release) -> None:
        self.home = Home(release)
        sandbox = self.home.sandbox
        self.hand_over()

        name = f"e2e-{os.getpid()}"
        self.janitor_image = build_janitor(f"{name}-janitor")
        self._variables = {
            "COMPOSE_PROJECT_NAME": name,
            "JANITOR_EVERY": "1s",
            "OPENCODE_HOME": str(sandbox.home),
            "OPENCODE_IMAGE": build_opencode(f"{name}-opencode", release, self.janitor_image),
            "OPENCODE_JANITOR_IMAGE": self.janitor_image,
            "OPENCODE_PORT": str(PORT),
            "OPENCODE_USER": "{}:{}".format(*OWNER),
            "OPENCODE_WORKSPACE": str(sandbox.project),
        }
        self._overrides = sandbox.root / "overrides.yml"
        offline = json.dumps(OFFLINE_ENVIRONMENT)
        self._overrides.write_text(OVERRIDES.format(offline=offline, age=BACKLOG_AGE_LIMIT))

    def compose(self, *arguments: str, status: int = 0) -> CompletedProcess[str]:
        example = REPOSITORY / "docker-compose.example.yml"
        files = (f"--file={example}", f"--file={self._overrides}", "--env-file=/dev/null")
        return client("docker-compose", *files, *arguments, env=self._variables, status=status)

    def one_off(self, *arguments: str, status: int = 0) -> str:
        return self.compose("run", "--rm", "janitor", *arguments, status=status).stdout

    def serve(self, service: str, *more_arguments: str) -> Api:
        self.compose("up", "--detach", service, *more_arguments)
        container = self.container(service)

        def require_running() -> None:
            if not inspect(container)["State"]["Running"]:
                raise AssertionError(f"{service} has exited:\n{logs(container)}")

        api = api_for(self.home.release, Path("/workspace"))
        api.await_ready(require_running)
        return api

    def container(self, service: str) -> str:
        return f"{self._variables['COMPOSE_PROJECT_NAME']}-{service}-1"

    def state(self, service: str) -> Any:
        return inspect(self.container(service))["State"]

    def logs(self, service: str) -> str:
        return logs(self.container(service))

    def down(self) -> None:
        self.compose("--profile=*", "down", "--timeout=2")

    def hand_over(self) -> None:
        """Gives the owner what the tests, which run as root, have made."""
        for path in (*_tree(self.home.sandbox.home), *_tree(self.home.sandbox.project)):
            os.chown(path, *OWNER, follow_symlinks=False)

    def files_of_others(self) -> list[Path]:
        statuses = {path: path.lstat() for path in _tree(self.home.sandbox.home)}
        return [path for path, at in statuses.items() if (at.st_uid, at.st_gid) != OWNER]


def _tree(folder: Path) -> list[Path]:
    return [folder, *folder.rglob("*")]
