"""`restore --from` under kills, failing calls and full disks, and from a read-only mount."""

import sqlite3
import unittest
from contextlib import closing

from faults import mounts, scenarios, test_steps
from faults.home import Digests, Home, Words, assert_same, contents, sample
from faults.mounts import MB

# Each session as a line, with how much of it there is.
SESSIONS = """
    SELECT id || ' ' || (SELECT count(*) FROM message WHERE session_id = session.id)
              || ' ' || (SELECT count(*) FROM part WHERE session_id = session.id) FROM session"""
WORDS: Words = ("restore", "--from", "laptop", "--all")
OUTPUT = "tool-output/tool_of_the_laptop"


def add_laptop(home: Home, megabytes: int) -> set[str]:
    """Puts another home with other sessions into this one. Returns the sessions of both."""
    laptop = sample(megabytes, "--seed", "7").copy_to(home.path)
    laptop = Home(laptop.path.rename(home.path / "laptop"))
    (laptop.data / OUTPUT).write_text("A long output.\n" * 1000)
    with laptop.connect() as connection:
        mention = "UPDATE part SET data = json_set(data, '$.note', ?) WHERE rowid = 1"
        connection.execute(mention, [f"/home/ana/.local/share/opencode/{OUTPUT}"])
    return {*home.column(SESSIONS), *laptop.column(SESSIONS)}


def check_each_session_is_whole_or_absent(home: Home, own: set[str], both: set[str]) -> None:
    assert home.column("PRAGMA integrity_check") == ["ok"]
    assert not home.column("PRAGMA foreign_key_check")
    present = set(home.column(SESSIONS))
    assert own <= present <= both, f"lost: {own - present}; partial: {present - both}"


class BringingIn(scenarios.Scenario):
    sign = "rename.*tool_of_the_laptop"
    words = WORDS

    def prepare(self, home: Home) -> None:
        self.own = set(home.column(SESSIONS))
        self.armed = set(home.armed_projects())
        self.both = add_laptop(home, 1)
        self.source = contents(home.path / "laptop")

    def learn(self, done: Home) -> None:
        assert set(done.column(SESSIONS)) == self.both > self.own

    def outcome(self, home: Home) -> Digests:
        """Without the projects, whose rows may have the time of the run."""
        return {name: rows for name, rows in super().outcome(home).items() if name != "project"}

    def check_nothing_is_lost(self, home: Home) -> None:
        assert_same(contents(home.path / "laptop"), self.source, "the source has changed")
        check_each_session_is_whole_or_absent(home, self.own, self.both)
        assert set(home.armed_projects()) == self.armed, "Undo is armed without its snapshots"


class RestoreFrom(test_steps.AtEveryStep, unittest.TestCase):
    scenario = BringingIn


class RestoreFromOnOddDisks(unittest.TestCase):
    def test_a_full_disk_takes_whole_sessions_and_a_later_run_the_rest(self) -> None:
        for make_disk in (mounts.tmpfs, mounts.ext4):
            with make_disk(120 * MB) as disk:
                home = sample(2).copy_to(disk)
                own, both = set(home.column(SESSIONS)), add_laptop(home, 20)
                for free in (0, MB // 10, MB):
                    mounts.leave_free(disk, free)
                    home.janitor(*WORDS).expect(1, saying="(?i)full|space|room")
                    (disk / "ballast").unlink()
                    check_each_session_is_whole_or_absent(home, own, both)

                home.janitor(*WORDS).expect(0)

                assert set(home.column(SESSIONS)) == both and not home.leftovers()

    def test_rows_in_the_wal_of_a_read_only_source_count(self) -> None:
        with sample(2).copy() as home, mounts.tmpfs() as disk:
            laptop = sample(1, "--seed", "7").copy_to(disk)
            with closing(sqlite3.connect(laptop.database, isolation_level=None)) as opencode:
                opencode.execute("UPDATE session SET title = 'Only in the WAL'")
                (disk / "crashed").mkdir()
                crashed = laptop.copy_to(disk / "crashed")

            with mounts.mounted(crashed.path, "--bind", "-o", "ro", crashed.path):
                home.janitor("restore", "--from", crashed.path, "--all").expect(0)

            brought = home.column("SELECT id FROM session WHERE title = 'Only in the WAL'")
            assert sorted(brought) == sorted(laptop.column("SELECT id FROM session"))

    def test_a_source_in_use_is_read_without_a_mark_in_its_wal_index(self) -> None:
        with sample(2).copy() as home, sample(1, "--seed", "7").copy() as laptop:
            with laptop.connect() as opencode:
                opencode.execute("UPDATE session SET title = 'Only in the WAL'")
                # Another process reads the files, because closing one here would end our locks.
                checksums = ("sh", "-c", 'cksum "$0"*', laptop.database)
                before = home.run(*checksums).expect(0, saying="-shm")

                home.janitor("restore", "--from", laptop.path, "--all").expect(0)

                assert home.run(*checksums) == before
            assert home.column("SELECT id FROM session WHERE title = 'Only in the WAL'")
