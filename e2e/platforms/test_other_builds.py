"""The builds for Windows and arm64 do what the Linux one does, and share its archives."""

import json
import shutil
import signal
import unittest
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import ClassVar

from e2e.harness.database import Database, changes
from e2e.harness.paths import BINARY
from e2e.harness.sandbox import Command
from e2e.harness.waiting import PATIENCE_SECONDS, wait_until
from e2e.platforms.builds import ARM64, WINDOWS, binary_for, fill_with_sample
from e2e.platforms.wine import Windows

Build = Callable[..., str]

# With snapshots off the turns would stay disarmed, so their rows would differ after a restore.
RULES = ("--older-than=90d", "--trim-compacted", "--snapshots=keep")


class OtherBuilds(unittest.TestCase):
    sandbox: ClassVar[Windows]
    database: ClassVar[Database]

    @classmethod
    def setUpClass(cls) -> None:
        cls.sandbox = Windows()
        cls.addClassCleanup(cls.sandbox.shut_down)
        cls.database = fill_with_sample(cls.sandbox)
        cls.sandbox.save("sample")

    def setUp(self) -> None:
        self.linux = partial(self.run_on_linux, [BINARY])
        self.arm64 = partial(self.run_on_linux, ["qemu-aarch64-static", binary_for(ARM64)])
        self.windows = self.sandbox.janitor

    def run_on_linux(self, program: Command, *arguments: str) -> str:
        return self.sandbox.run([*program, "--home", self.sandbox.home, *arguments]).stdout

    def agents_files(self) -> dict[Path, int]:
        files = self.database.path.parent.rglob("*")
        return {file: file.stat().st_size for file in files if file.is_file()}

    def assert_cleans_like_linux(self, build: Build) -> None:
        results = []
        for each in (self.linux, build):
            self.sandbox.load("sample")
            before = self.database.size()
            each("clean")
            self.assertLess(self.database.size(), before / 2)
            self.assertEqual(self.database.damage(), [])
            results.append((self.database.tables(), self.agents_files()))
        (tables, files), (their_tables, their_files) = results
        self.assertEqual(changes(tables, their_tables), {})
        self.assertEqual(sorted(files.values()), sorted(their_files.values()))

    def assert_restores(self, cleaner: Build, restorer: Build) -> None:
        self.sandbox.load("sample")
        before = self.database.tables(but={"event"})

        run = json.loads(cleaner("clean", "--json", *RULES))["run"]
        self.assertIn("session", changes(before, self.database.tables(but={"event"})))
        restorer("restore", "--run", run)

        self.assertEqual(changes(before, self.database.tables(but={"event"})), {})
        self.assertEqual(self.database.damage(), [])

    def test_arm64_cleans_a_sample_home(self) -> None:
        self.assert_cleans_like_linux(self.arm64)

    def test_windows_cleans_a_sample_home(self) -> None:
        self.assert_cleans_like_linux(self.windows)

    def test_an_archive_of_windows_restores_on_linux(self) -> None:
        self.assert_restores(self.windows, self.linux)

    def test_an_archive_of_linux_restores_on_windows(self) -> None:
        self.assert_restores(self.linux, self.windows)

    def test_a_database_that_windows_knew_by_its_drive_is_found_on_linux(self) -> None:
        self.sandbox.load("sample")
        before = self.database.tables(but={"event"})
        away = self.database.path.rename(self.sandbox.project / "opencode.db")
        cleaned = self.windows("clean", "--json", f"--db={self.sandbox.native(away)}", *RULES)
        shutil.copy(away, self.database.path)
        away.unlink()
        self.assertIn("session", changes(before, self.database.tables(but={"event"})))

        self.linux("restore", "--run", json.loads(cleaned)["run"])

        self.assertEqual(changes(before, self.database.tables(but={"event"})), {})

    def test_an_archive_of_arm64_restores_on_amd64(self) -> None:
        self.assert_restores(self.arm64, self.linux)

    def test_ctrl_c_ends_watch_on_windows_and_is_left_to_the_command_of_run(self) -> None:
        """Wine turns SIGINT into Ctrl+C, here for the janitor alone."""
        self.sandbox.load("sample")
        janitor: Command = ["wine", binary_for(WINDOWS)]
        with self.sandbox.background([*janitor, "watch", "--only=logs"]) as watch:
            wait_until(lambda: "Freed" in watch.output(), "the first pass")
            watch.child.send_signal(signal.SIGINT)
            self.assertEqual(watch.child.wait(PATIENCE_SECONDS), 0)

        script = "@echo ready\n:wait\n@if not exist go goto wait\n@exit /b 7\n"
        (self.sandbox.project / "agent.cmd").write_text(script, newline="\r\n")
        with self.sandbox.background([*janitor, "run", "--only=logs", "--", "./agent"]) as run:
            wait_until(lambda: "ready" in run.output(), "the command to start")
            run.child.send_signal(signal.SIGINT)
            (self.sandbox.project / "go").touch()
            self.assertEqual(run.child.wait(PATIENCE_SECONDS), 7)

    def test_the_windows_binary_needs_only_libraries_of_windows(self) -> None:
        headers = self.sandbox.run(["x86_64-w64-mingw32-objdump", "-p", binary_for(WINDOWS)]).stdout
        needed = [line.split()[-1].lower() for line in headers.splitlines() if "DLL Name" in line]
        self.assertIn("kernel32.dll", needed)
        self.assertEqual([name for name in needed if name.startswith("lib")], [])
