"""docker-compose.example.yml, brought up on a scratch home that belongs to an ordinary user."""

import json
import os
from pathlib import Path

from e2e.agents.opencode.api import PORT, Api, api_for
from e2e.agents.opencode.growth import BACKLOG_AGE_LIMIT
from e2e.agents.opencode.home import OFFLINE_ENVIRONMENT, Home
from e2e.containers.compose import NAME, WORKSPACE, Project
from e2e.containers.images import build_janitor, build_opencode
from e2e.harness.paths import REPOSITORY
from e2e.releases import Release

EXAMPLE = REPOSITORY / "docker-compose.example.yml"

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


class Deployment(Project):
    def __init__(self, release: Release) -> None:
        self.home = Home(release)
        sandbox = self.home.sandbox
        self.hand_over()

        self.janitor_image = build_janitor(f"{NAME}-janitor")
        variables = {
            "JANITOR_EVERY": "1s",
            "OPENCODE_HOME": str(sandbox.home),
            "OPENCODE_IMAGE": build_opencode(f"{NAME}-opencode", release, self.janitor_image),
            "OPENCODE_JANITOR_IMAGE": self.janitor_image,
            "OPENCODE_PORT": str(PORT),
            "OPENCODE_USER": "{}:{}".format(*OWNER),
            "OPENCODE_WORKSPACE": str(sandbox.project),
        }
        super().__init__(sandbox.root, variables)
        self.add(EXAMPLE.read_text())
        self.add(OVERRIDES.format(offline=json.dumps(OFFLINE_ENVIRONMENT), age=BACKLOG_AGE_LIMIT))

    def one_off(self, *arguments: str, status: int = 0) -> str:
        return self.compose("run", "--rm", "janitor", *arguments, status=status).stdout

    def serve(self, service: str, *more_arguments: str) -> Api:
        return self.up(api_for(self.home.release, WORKSPACE), service, *more_arguments)

    def hand_over(self) -> None:
        """Gives the owner what the tests, which run as root, have made."""
        for path in (*_tree(self.home.sandbox.home), *_tree(self.home.sandbox.project)):
            os.chown(path, *OWNER, follow_symlinks=False)

    def files_of_others(self) -> list[Path]:
        statuses = {path: path.lstat() for path in _tree(self.home.sandbox.home)}
        return [path for path, at in statuses.items() if (at.st_uid, at.st_gid) != OWNER]


def _tree(folder: Path) -> list[Path]:
    return [folder, *folder.rglob("*")]
