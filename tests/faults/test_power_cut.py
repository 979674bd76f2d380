"""The order of fsyncs. A kill keeps what was written, a power cut only what was synced."""

import unittest
from collections.abc import Iterator
from pathlib import Path

from faults import scenarios
from faults.trace import RENAMES, SYNCS, UNLINKS, Step

DATA = Path(".local/share/opencode")
DATABASE, WAL = DATA / "opencode.db", DATA / "opencode.db-wal"
JOURNAL = Path(".local/share/opencode-janitor/journal.jsonl")


def is_draft(path: Path) -> bool:
    return path.name.startswith(".janitor-draft-")


def breaches(steps: list[Step]) -> Iterator[str]:
    """Replays the steps, keeping track of the files and folders that a power cut would undo."""
    unsynced: set[Path] = set()
    has_journal = False
    for step in steps:
        path = step.path
        if step.call in SYNCS:
            unsynced.discard(path)
            has_journal |= path == JOURNAL
            continue
        if path.name.endswith("-shm"):
            continue
        for needed in must_be_durable(step, unsynced) & unsynced:
            yield f"{step} comes before the fsync of {needed}"
        if is_irreversible(step) and not has_journal:
            yield f"{step} comes before its journal entry"
        if step.call in RENAMES or step.call == "mkdirat":
            unsynced.add(path.parent)
        elif step.call not in UNLINKS and not is_emptying(step):
            unsynced.add(path)
    for path in unsynced:
        if not is_draft(path):
            yield f"{path} is never synced"


def is_emptying(step: Step) -> bool:
    """A log, a folded WAL or a free page that comes back after a power cut does no harm."""
    return step.call == "fallocate" or (step.call == "ftruncate" and step.path != DATABASE)


def is_irreversible(step: Step) -> bool:
    if step.path.suffix == ".backup":
        return step.call in UNLINKS
    is_temporary = is_draft(step.path) or step.path.suffix == ".db-journal"
    return step.path.is_relative_to(DATA) and not is_temporary


def must_be_durable(step: Step, unsynced: set[Path]) -> set[Path]:
    if step.call in RENAMES:
        # The file's own content, and the commit that a catalogue tells of.
        return {step.source, WAL}
    if not is_irreversible(step):
        return set()
    # The archive, the journal, a backup or a rotated log before what they stand in for goes; the
    # WAL before the database is overwritten or a store removed; the database before the WAL goes.
    return {path for path in unsynced if path != step.path and not is_draft(path)}


class PowerCut(unittest.TestCase):
    def test_every_step_waits_for_what_it_relies_on(self) -> None:
        for kind in (
            scenarios.Everything,
            scenarios.Backup,
            scenarios.RebuildAsGuest,
            scenarios.RebuildOnFullDisk,
            scenarios.LivePunch,
            scenarios.LiveRetention,
            scenarios.MountedConfigEdit,
            scenarios.JournalRotation,
            scenarios.Restore,
            scenarios.RestoreBackup,
            scenarios.RestoreBackupOverDamage,
            scenarios.Repair,
        ):
            with self.subTest(kind.__name__), kind.set_up() as scenario:
                self.assertEqual(list(breaches(scenario.steps))[:5], [])

    def test_the_check_misses_no_file_without_its_fsyncs(self) -> None:
        with scenarios.Everything.set_up() as scenario:
            steps = scenario.steps
        synced = {step.path for step in steps if step.call in SYNCS}
        self.assertLessEqual({DATABASE, WAL, JOURNAL, JOURNAL.with_name("archive")}, synced)
        # SQLite syncs the data folder for its new WAL, whose creation is not among the steps.
        for path in synced - {DATA}:
            without = [step for step in steps if step.call not in SYNCS or step.path != path]
            self.assertTrue(any(breaches(without)), path)
