"""Whatever has happened to its database, the real OpenCode carries on after a repair."""

import json
import unittest
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from e2e.agents.opencode.conversations import Conversation
from e2e.agents.opencode.recording import Recording
from e2e.harness.damage import CONTENT, KINDS, Harm, Map, damaged
from e2e.harness.database import Tables
from e2e.harness.model import shared_model
from e2e.releases import OPENCODE_1_19, OPENCODE_2_2, Release

# Resume never reads the first, and the second has the time of the repair.
NOT_COMPARED = {"event", "migration"}


class EveryRelease(unittest.TestCase):
    release: ClassVar[Release]
    recording: ClassVar[Recording]
    sound: ClassVar[Map]

    @classmethod
    def setUpClass(cls) -> None:
        cls.recording = Recording(cls.release)
        cls.sound = Map(cls.recording.reset().database)

    def test_a_sample_of_the_damage(self) -> None:
        self.survives(KINDS[::5], visits=1)

    def test_every_kind_of_damage(self) -> None:
        self.survives(KINDS, visits=len(KINDS))

    def survives(self, kinds: Sequence[tuple[Harm, str]], visits: int) -> None:
        """OpenCode visits the first few homes that differ from each other."""
        visited: list[object] = []
        for harm, target in kinds:
            with self.subTest(harm=harm.__name__, target=target):
                tables, touched = self.repair(damaged(self.sound, harm, target))
                state = (
                    {name: rows for name, rows in tables.items() if name not in NOT_COMPARED},
                    {row[0] for row in tables["migration"]},
                )
                if state not in visited and len(visited) < visits:
                    visited.append(state)
                    self.assert_resumes(touched)
        print(f"{self.release.version}: {len(kinds)} repairs, {len(visited)} visits", flush=True)

    def repair(self, image: bytes) -> tuple[Tables, set[str | None]]:
        """Returns what is left, and the sessions that are not as they were."""
        home = self.recording.reset()
        for suffix in ("-wal", "-shm"):
            Path(f"{home.database.path}{suffix}").unlink(missing_ok=True)
        home.database.path.write_bytes(image)

        report = json.loads(home.janitor.run("doctor", "--repair", "--json"))

        self.assertEqual(home.database.column("PRAGMA integrity_check"), ["ok"])
        tables, changed = home.database.tables(), self.sound.changed_pages(image)
        gone = [row for row in self.sound.rows if row.values not in tables.get(row.table, ())]
        # 2.x fails on a list of instructions whose texts are lost, so that list has to go.
        is_whole = not any(row.table == "instruction_blob" for row in gone)
        unharmed = [row.table for row in gone if not row.pages & changed]
        self.assertEqual([it for it in unharmed if is_whole or it != "instruction_state"], [])
        for repair in report["repairs"]:
            self.assertEqual(Path(repair["saved"]).read_bytes(), image)
            self.assert_losses_are_named(repair, tables)
        # A row that is back from the event log has other times, and must resume as it did.
        kept = {(name, row[0], row[-1]) for name in CONTENT for row in tables.get(name, ())}
        return tables, {
            row.session for row in gone if (row.table, row.values[0], row.values[-1]) not in kept
        }

    def assert_losses_are_named(self, repair: Any, tables: Tables) -> None:
        named = {session["id"] for session in repair["sessions"] if session["lost"]}
        for table in set(CONTENT) & set(tables) - set(repair["uncounted"]):
            ids = {row[0] for row in tables[table]}
            rows = (row for row in self.sound.rows if row.table == table)
            losers = {row.session for row in rows if row.values[0] not in ids}
            # Where the index of sessions is lost as well, the rows are counted under none.
            self.assertTrue(losers <= named or "" in named, f"{losers} lost rows of {table}")

    def assert_resumes(self, touched: set[str | None]) -> None:
        home = self.recording.home
        table = "session" if self.release.number < (2,) else "session_v2"
        present = set(home.database.column(f"SELECT id FROM {table}"))
        with home.serving() as api:
            for scene, session in self.recording.sessions.items():
                if session not in present:
                    continue
                sent = shared_model().during(partial(api.send, session, "What next?"))
                self.assertTrue(sent, scene)
                if session not in touched:
                    self.assertEqual(sent, self.recording.untouched.requests[scene], scene)


class Repair1_19(EveryRelease):
    release = OPENCODE_1_19

    def test_vanished_sessions_come_back_from_the_event_log_and_a_deleted_one_does_not(
        self,
    ) -> None:
        home, sessions = self.recording.reset(), self.recording.sessions
        with home.serving() as api:
            deleted = Conversation.begin(api, "A mistake")
            deleted.say("Forget this.")
            api.request(f"DELETE /session/{deleted.session}")
        self.assertEqual(home.janitor.json("doctor")["findings"], [])
        before = set(home.database.column("SELECT id FROM session"))
        with home.database.transaction() as connection:
            for table in ("part", "message", "session"):
                connection.execute(f"DELETE FROM {table}")

        home.janitor.run("doctor", "--repair")

        self.assertEqual(set(home.database.column("SELECT id FROM session")), before)
        # A pending revert does not come back.
        self.assert_resumes({sessions["undone_compaction"], sessions["undone_write"]})


class Repair2_2(EveryRelease):
    release = OPENCODE_2_2


# The base has no release of its own to run with.
del EveryRelease
