"""The schedulers themselves read what `schedule` writes."""

import json
import shutil
import unittest
from pathlib import Path

from e2e.harness.paths import BINARY
from e2e.harness.sandbox import Sandbox
from e2e.platforms.wine import Windows


class Timers(unittest.TestCase):
    def test_systemds_checker_accepts_the_units(self) -> None:
        sandbox = Sandbox()
        (odd := sandbox.project / "my 100% $tools").mkdir()
        command = [shutil.copy(BINARY, odd), "schedule", "install", "--dry-run", "--json"]
        plan = sandbox.run([*command, "--db", odd / 'a "b";.db'], {"CODEX_HOME": str(odd)})
        units = []
        for file in json.loads(plan.stdout)["files"]:
            units.append(unit := sandbox.project / Path(file["path"]).name)
            unit.write_text(file["text"])
        verify: list[str | Path] = ["systemd-analyze", "--user", "verify", *units]
        runtime = {"XDG_RUNTIME_DIR": str(sandbox.tmp)}

        # It only warns of a line that it ignores.
        self.assertEqual(sandbox.run(verify, runtime).stderr, "")

        (odd / BINARY.name).unlink()
        self.assertIn("is not executable", sandbox.run(verify, runtime, status=1).stderr)

    def test_wines_task_scheduler_takes_the_task_and_drops_it(self) -> None:
        windows = Windows()
        self.addCleanup(windows.shut_down)
        tasks = windows.programs / "system32/tasks"
        # Else `schtasks` starts Wine's desktop, which keeps its streams open.
        with windows.background(["wine", "explorer", "/desktop"]):
            windows.run(["wine", "cmd", "/c", "ping -n 3 127.0.0.1"])
            windows.janitor("schedule", "install")
            (task,) = tasks.glob("opencode-janitor-*")
            self.assertIn("Cleans the OpenCode home", task.read_text())
            windows.janitor("schedule", "remove")
        self.assertFalse(task.exists())
        windows.janitor("schedule", "status", status=1)
