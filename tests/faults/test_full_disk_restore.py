"""Restoring when the disk is all but full, on tmpfs and on ext4."""

import shutil
import unittest
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from faults import mounts
from faults.home import Home, assert_same, drop_files, sample
from faults.mounts import MB
from faults.trials import note


class FullDisk:
    def disk(self, size: int) -> AbstractContextManager[Path]:
        raise NotImplementedError

    @contextmanager
    def home(self) -> Iterator[Home]:
        with self.disk(200 * MB) as disk:
            home = sample(2).copy_to(disk)
            drop_files(home)
            yield home
            assert not home.leftovers()

    def test_a_backup_is_put_back_whole_or_not_at_all(self) -> None:
        with self.home() as home:
            disk = home.path.parent
            in_backup = home.conversations_but_for_undo()
            home.janitor("backup", "backups").expect(0)
            (backup,) = home.path.glob("backups/*.backup")
            home.janitor("clean", "--older-than", "90d").expect(0)
            present = home.conversations_but_for_undo()
            assert present != in_backup

            # Each step needs more room than the one before: the copy of the backup, that of the
            # present database, and the new WAL.
            refusals = 0
            for free in range(0, 5 * backup.stat().st_size, backup.stat().st_size // 5):
                mounts.leave_free(disk, free)
                result = home.janitor("restore", "--backup", backup).expect(0, 1)
                (disk / "ballast").unlink()
                if result.status == 0:
                    break
                refusals += 1
                assert "Restored" not in result.output, result.output
                assert_same(home.conversations_but_for_undo(), present, "it failed halfway")

            note(f"{refusals} refusals")
            assert refusals > 5, "the disk was never too full"
            assert_same(home.conversations_but_for_undo(), in_backup, "it is not the backup")
            shutil.copy(max(home.own.glob("*.replaced")), home.database)
            assert_same(home.conversations_but_for_undo(), present, "the old one was not saved")

    def test_a_live_restore_waits_and_leaves_the_agent_room_to_write(self) -> None:
        with self.home() as home:
            rows = home.conversations_but_for_undo()
            home.janitor("clean", "--snapshots", "keep").expect(0)
            with home.connect() as opencode:
                (session,) = opencode.execute("SELECT id FROM session LIMIT 1").fetchone()
                opencode.execute(
                    """INSERT INTO part SELECT 'prt_large', id, session_id, 1, 1,
                       json_object('text', hex(zeroblob(3000000))) FROM message
                       WHERE session_id = ? LIMIT 1""",
                    [session],
                )
                opencode.commit()
            home.janitor("delete", "--yes", session).expect(0)

            with home.connect() as opencode:
                opencode.execute("SELECT count(*) FROM session").fetchall()
                mounts.leave_free(home.path.parent, 9 * MB)
                home.janitor("restore", session, "--live").expect(75, saying="disk")
                opencode.execute("UPDATE project SET name = hex(zeroblob(20000))")
                opencode.commit()
                (home.path.parent / "ballast").unlink()
                home.janitor("restore", session, "--live").expect(0)
                assert opencode.execute("DELETE FROM part WHERE id = 'prt_large'").rowcount == 1
                opencode.commit()
            found = home.conversations_but_for_undo()
            assert found["part"] == rows["part"], "its parts are not back"


class Tmpfs(FullDisk, unittest.TestCase):
    def disk(self, size: int) -> AbstractContextManager[Path]:
        return mounts.tmpfs(size)


class Ext4(FullDisk, unittest.TestCase):
    def disk(self, size: int) -> AbstractContextManager[Path]:
        return mounts.ext4(size)
