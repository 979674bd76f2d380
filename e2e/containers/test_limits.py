"""The image under a limit on its memory."""

import tempfile
import unittest
from pathlib import Path

from e2e.containers.compose import NAME
from e2e.containers.docker import docker, inspect
from e2e.containers.images import build_janitor
from e2e.harness import crowds
from e2e.harness.database import Database

LIMIT = 128_000_000


class Limits(unittest.TestCase):
    def test_30000_sessions_are_archived_in_128_mb(self) -> None:
        home, container = Path(tempfile.mkdtemp()), f"{NAME}-limited"
        crowds.sessions(home, 30_000)
        limits = [f"--memory={LIMIT}", f"--memory-swap={LIMIT}", "--network=none"]
        image = build_janitor(f"{NAME}-janitor")
        command = ["clean", "--home=/home", "--older-than=90d"]

        docker("run", f"--name={container}", *limits, f"--volume={home}:/home", image, *command)

        # An engine that cannot enforce a limit drops it, with only a warning.
        self.assertEqual(inspect(container)["HostConfig"]["Memory"], LIMIT)
        database = Database(home / crowds.DATA / "opencode.db")
        self.assertEqual(database.column("SELECT id FROM session"), [crowds.LIVING])
