"""Odd homes that take minutes to make. They run with --heavy."""

import os
import sqlite3
import tempfile
import time
import unittest
from pathlib import Path

from faults.home import Home, assert_same, sample
from faults.mounts import MB
from faults.options import OPTIONS
from faults.trials import note

FILES = 1_000_000


def measured(home: Home, command: str) -> None:
    started = time.monotonic()
    result = home.janitor(command, through=["time", "--format=%M"]).expect(0)
    peak = int(result.output.split()[-1]) * 1024
    note(f"{command} {time.monotonic() - started:.0f} s, {peak // MB} MB")


def crash_with_a_wal_of(size: float, home: Home) -> None:
    """Rewrites one row again and again, with no checkpoint, and dies without closing."""
    if child := os.fork():
        assert os.waitpid(child, 0)[1] == 0
        return
    status = 1
    try:
        opencode = sqlite3.connect(home.database, isolation_level=None)
        opencode.executescript("PRAGMA wal_autocheckpoint = 0; PRAGMA synchronous = OFF")
        rewrite = "UPDATE event SET data = CAST(randomblob(8e6) AS TEXT) WHERE rowid = 2"
        opencode.execute(rewrite)
        while home.database.with_name("opencode.db-wal").stat().st_size < size:
            opencode.execute(rewrite)
        opencode.execute("UPDATE session SET title = 'Only in the WAL'")
        status = 0
    finally:
        os._exit(status)


class Heavy(unittest.TestCase):
    def test_a_huge_wal_is_folded_in_with_its_last_commit(self) -> None:
        with tempfile.TemporaryDirectory(dir=OPTIONS.scratch) as disk, sample(10).copy() as twin:
            home = twin.copy_to(Path(disk).resolve())
            crash_with_a_wal_of(OPTIONS.wal_gb * 1e9, home)
            twin.column("UPDATE session SET title = 'Only in the WAL'")
            measured(home, "scan")
            measured(home, "clean")
            files = [home.database, *home.data.glob("*-wal")]
            self.assertLess(sum(file.stat().st_size for file in files), 3 * MB)
            assert_same(
                home.conversations_but_for_undo(),
                twin.conversations_but_for_undo(),
                "rows were lost",
            )

    def test_a_million_spilled_outputs(self) -> None:
        self.assert_removes_a_million("tool-output/tool_{number}")

    def test_a_million_objects_in_a_forgotten_store(self) -> None:
        self.assert_removes_a_million("snapshot/forgotten/objects/{folder:02x}/{number}")

    def assert_removes_a_million(self, pattern: str) -> None:
        with sample(2).copy() as home:
            names = (pattern.format(number=n, folder=n % 256) for n in range(FILES))
            folders = {home.data / pattern.format(number=0, folder=n) for n in range(256)}
            for file in folders:
                file.parent.mkdir(parents=True, exist_ok=True)
            for name in names:
                os.mknod(f"{home.data}/{name}")
                os.utime(f"{home.data}/{name}", (0, 0))
            for folder in {above for file in folders for above in file.parents[:3]}:
                os.utime(folder, (0, 0))
            measured(home, "scan")
            measured(home, "clean")
            self.assertLess(len(list(home.data.rglob("*"))), 100)
