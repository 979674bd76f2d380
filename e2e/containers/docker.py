"""The Docker clients, on the private engine that scripts/test-docker.sh has started."""

import json
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from e2e.harness.sandbox import require_status
from e2e.harness.waiting import PATIENCE_SECONDS


def client(
    program: str, *arguments: str | Path, env: Mapping[str, str] | None = None, status: int = 0
) -> subprocess.CompletedProcess[str]:
    """Passes on nothing that could steer compose's variables or point at another engine."""
    inherited = {name: os.environ[name] for name in ("PATH", "DOCKER_HOST", "DOCKER_CONFIG")}
    done = subprocess.run(
        [program, *arguments],
        env={**inherited, "HOME": inherited["DOCKER_CONFIG"], **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
        check=False,
    )
    return require_status(done, status)


def docker(*arguments: str | Path, env: Mapping[str, str] | None = None) -> str:
    return client("docker", *arguments, env=env).stdout


def inspect(name: str) -> Any:
    (found,) = json.loads(docker("inspect", name))
    return found


def logs(container: str) -> str:
    done = client("docker", "logs", container)
    return done.stdout + done.stderr
