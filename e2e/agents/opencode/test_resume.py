"""Whatever the janitor does to a home, the real OpenCode carries on as if it had not run."""

import shutil
import unittest
from dataclasses import replace
from hashlib import sha256
from typing import ClassVar

from e2e.agents.opencode.api import Api2
from e2e.agents.opencode.conversations import AGENTS_TEXT, USERS_TEXT
from e2e.agents.opencode.growth import MEGABYTE, add_waste
from e2e.agents.opencode.recording import Recording, Sequel
from e2e.harness.database import INCREMENTAL_AUTO_VACUUM, Tables, changes
from e2e.harness.janitor import AGENT_IS_RUNNING, OTHER_PID_NAMESPACE
from e2e.releases import KILO_7_7, OPENCODE_1_3, OPENCODE_1_15, OPENCODE_1_19, OPENCODE_2_2, Release

TRIM = ("--trim-compacted", "--max-diff-size", "1KB")
TRIM_AND_PURGE = (*TRIM, "--snapshots", "purge")
WASTE_MEGABYTES = 80


class EveryHome(unittest.TestCase):
    releases: ClassVar[tuple[Release, ...]]
    recording: ClassVar[Recording]

    @classmethod
    def setUpClass(cls) -> None:
        cls.recording = Recording(*cls.releases)

    def setUp(self) -> None:
        self.home = self.recording.reset()
        self.database = self.home.database
        self.janitor = self.home.janitor

    def assert_carries_on(self, expected: Sequel | None = None) -> Sequel:
        self.assertEqual(self.database.damage(), [])
        sequel = self.recording.visit()
        for scene, requests in (expected or self.recording.untouched).requests.items():
            self.assertEqual(sequel.requests[scene], requests, f"{scene} resumes differently")
        self.assertIn(sequel.file_after_undo, (USERS_TEXT, AGENTS_TEXT), "Undo harmed the file")
        self.assertIsNone(sequel.undo_error)
        return sequel

    def assert_only_undo_differs_from(self, before: Tables) -> None:
        self.janitor.run("clean", "--only", "config", "--snapshots", "enable")
        self.assertEqual(changes(before, self.database.tables(but={"event"})), {})

    def settle_reverts(self) -> Sequel:
        """While one is pending, a pass leaves snapshots on. An upgrade imports none."""
        if self.releases[0].number >= (2,):
            with self.home.serving() as api:
                assert isinstance(api, Api2)
                pending = self.home.pending_2x_reverts()
                self.assertTrue(pending)
                for session in pending:
                    api.commit_undo(session)
        return self.recording.untouched

    def forget_reverts(self) -> Sequel:
        with self.database.transaction() as connection:
            for table in {"session", "session_v2"} & set(self.database.table_names()):
                connection.execute(f"UPDATE {table} SET revert = NULL")
        self.home.sandbox.save("settled")
        expected = self.recording.visit()
        self.home.sandbox.load("settled")
        return expected

    def test_untouched_home_takes_snapshots_and_undoes(self) -> None:
        """Without this, finding no snapshot or an unharmed file later would prove nothing."""
        self.assertTrue(self.recording.untouched.new_snapshot_files)
        self.assertEqual(self.recording.untouched.file_after_undo, USERS_TEXT)

    def test_default_clean_shrinks_the_database_and_ends_snapshots(self) -> None:
        expected = self.settle_reverts()
        add_waste(self.home, WASTE_MEGABYTES)
        before = self.database.tables(but={"event"})

        self.janitor.run("clean")

        self.assertLess(self.database.size(), WASTE_MEGABYTES * MEGABYTE / 10)
        self.home.sandbox.save("cleaned")
        self.assert_only_undo_differs_from(before)
        self.home.sandbox.load("cleaned")
        self.assertEqual(self.assert_carries_on(expected).new_snapshot_files, set())
        # The rebuild switched this on, and OpenCode has now worked in the file.
        self.assertEqual(self.database.value("PRAGMA auto_vacuum"), INCREMENTAL_AUTO_VACUUM)
        self.assertEqual(self.database.damage(), [])

    def test_trim_and_purge(self) -> None:
        before = self.home.message_counts()

        self.janitor.run("clean", *TRIM_AND_PURGE)

        lost = before - self.home.message_counts()
        trimmed = {scene for scene, session in self.recording.sessions.items() if lost[session]}
        self.assertLessEqual({"compacted", "compacted_again", "fork"}, trimmed)
        self.assertNotIn("refused_compaction", trimmed)
        self.assert_carries_on()

    def test_purge_with_no_pending_revert_removes_the_stores(self) -> None:
        expected = self.forget_reverts()

        self.janitor.run("clean", *TRIM_AND_PURGE)

        self.assertEqual(self.home.snapshot_files(), set())
        self.assert_carries_on(expected)

    def test_restore_after_deleting_every_session(self) -> None:
        before = self.database.tables(but={"event"})
        sessions = self.recording.sessions.values()

        self.janitor.run("delete", "--yes", *sessions)
        self.assertEqual(self.home.message_counts(), {})
        self.assertEqual(self.janitor.json("sessions")["sessions"], [])
        self.assertEqual(self.database.damage(), [])
        self.janitor.run("restore", *sessions)

        self.assertEqual(changes(before, self.database.tables(but={"event"})), {})
        self.assert_carries_on()

    def test_restore_after_a_trim(self) -> None:
        before = self.database.tables(but={"event"})

        run = self.janitor.json("clean", *TRIM)["run"]
        self.assertNotEqual(changes(before, self.database.tables(but={"event"})), {})
        self.janitor.run("restore", "--run", str(run))

        self.assert_only_undo_differs_from(before)
        self.assert_carries_on()

    def test_live_server_in_another_pid_namespace_is_left_alone(self) -> None:
        def fingerprint() -> list[str]:
            files = (self.database.path, self.database.path.with_suffix(".db-wal"))
            return [sha256(file.read_bytes()).hexdigest() for file in files]

        add_waste(self.home, WASTE_MEGABYTES)
        stranger = replace(self.janitor, launcher=OTHER_PID_NAMESPACE)
        with self.home.serving() as api:
            before = fingerprint()
            stranger.run("clean", *TRIM_AND_PURGE, status=AGENT_IS_RUNNING)
            self.assertEqual(fingerprint(), before)
            self.assertTrue(self.home.snapshot_files())
            self.assertEqual(len(api.prompts(self.recording.sessions["rewritten_file"])), 1)

    def careless_cleaning(self, table: str) -> Sequel:
        """Drops a conversation's first message and the stores, with none of the janitor's care."""
        session = self.recording.sessions["spilled_output"]
        first = self.database.value(f"SELECT min(id) FROM {table} WHERE session_id = ?", session)
        with self.database.transaction() as connection:
            connection.execute(f"DELETE FROM {table} WHERE id = ?", [first])
        shutil.rmtree(self.home.snapshot_dir)
        return self.recording.visit()


class Release1_15(EveryHome):
    releases = (OPENCODE_1_15,)


class Release1_19(EveryHome):
    releases = (OPENCODE_1_19,)

    def test_control_careless_cleaning_is_noticed(self) -> None:
        sequel = self.careless_cleaning("message")
        self.assertEqual(sequel.differs_from(self.recording.untouched), ["spilled_output"])
        self.assertIsNone(sequel.file_after_undo)

    def test_cleaned_home_upgrades_like_an_untouched_one(self) -> None:
        self.addCleanup(setattr, self.home, "release", OPENCODE_1_19)
        add_waste(self.home, WASTE_MEGABYTES)
        self.janitor.run("clean")
        self.home.release = OPENCODE_2_2
        cleaned = self.recording.visit()

        self.recording.reset()
        self.assertEqual(cleaned.differs_from(self.recording.visit()), [])


class Release1_3(EveryHome):
    releases = (OPENCODE_1_3,)


class Release2_2(EveryHome):
    releases = (OPENCODE_2_2,)

    def test_control_careless_cleaning_is_noticed(self) -> None:
        sequel = self.careless_cleaning("session_message")
        self.assertEqual(sequel.differs_from(self.recording.untouched), ["spilled_output"])
        self.assertIsNotNone(sequel.undo_error)


class Kilo7_7(EveryHome):
    releases = (KILO_7_7,)

    def settle_reverts(self) -> Sequel:
        return self.forget_reverts()

    def test_control_careless_cleaning_is_noticed(self) -> None:
        sequel = self.careless_cleaning("message")
        self.assertEqual(sequel.differs_from(self.recording.untouched), ["spilled_output"])


class Upgraded(EveryHome):
    releases = (OPENCODE_1_19, OPENCODE_2_2)

    def test_drop_imported(self) -> None:
        old_rows, new_rows = self.database.count("message"), self.home.message_counts()

        self.janitor.run("clean", "--drop-imported")

        self.assertLess(self.database.count("message"), old_rows)
        self.assertEqual(self.home.message_counts(), new_rows)
        self.assert_carries_on()


# The base has no release of its own to run with.
del EveryHome
