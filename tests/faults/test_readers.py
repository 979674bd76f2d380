"""Nobody can read more after a command than before it, and nobody who could is shut out."""

import json
import os
import struct
import subprocess
import time
import unittest
from pathlib import Path

from faults import mounts, scenarios
from faults.home import Home, sample

OWNER, GROUP, GUEST, COLLEAGUE, OTHER_GROUP = 54321, 54400, 54322, 54323, 54401
AS_OWNER = ["setpriv", f"--reuid={OWNER}", f"--regid={OWNER}", "--clear-groups"]
# Access lists name the guest. The others are in the files' group, and in the owner's.
PEOPLE = {"guest": (GUEST, GUEST), "colleague": (COLLEAGUE, GROUP), "neighbour": (54324, OWNER)}
ACCESS, DEFAULT = "system.posix_acl_access", "system.posix_acl_default"
SESSION = "00000000-0000-4000-8000-000000000001"
LONG_AGO = time.time() - 200 * 86400


def acl_for_guest(rights: int) -> bytes:
    """The owner may do all, the guest has `rights`, and the group and the others have none."""
    entries = [(1, 7, -1), (2, rights, GUEST), (4, 0, -1), (16, rights, -1), (32, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def readers(file: Path) -> set[str]:
    assert file.exists(), f"{file} is missing"

    def can_read(user: int, group: int) -> bool:
        command = ["head", "-c0", str(file)]
        done = subprocess.run(
            command, user=user, group=group, extra_groups=[], capture_output=True, check=False
        )
        return done.returncode == 0

    return {name for name, ids in PEOPLE.items() if can_read(*ids)}


def permissions(file: Path) -> tuple[int, int, int, dict[str, bytes]]:
    found = file.stat()
    attributes = {name: os.getxattr(file, name) for name in os.listxattr(file)}
    return found.st_uid, found.st_gid, found.st_mode, attributes


def share_with_guest(file: Path) -> None:
    os.setxattr(file, ACCESS, acl_for_guest(4))
    os.setxattr(file, "user.origin", b"\xffsync tool")


class Readers(unittest.TestCase):
    def setUp(self) -> None:
        disk = self.enterContext(mounts.ext4(100 * mounts.MB))
        self.home: Home = sample(2).copy_to(disk)
        self.transcript = self.home.path / f".claude/projects/-srv-app/{SESSION}.jsonl"
        self.companion = self.transcript.with_suffix("") / "tool-results/result.txt"
        self.companion.parent.mkdir(parents=True)
        self.companion.write_text("output")
        line = {
            "type": "user",
            "uuid": "u1",
            "parentUuid": None,
            "sessionId": SESSION,
            "timestamp": "2026-01-05T10:00:00Z",
            "message": {"role": "user", "content": "hello"},
        }
        self.transcript.write_text(json.dumps(line) + "\n")
        self.log = self.home.data / "log/opencode.log"
        self.log.write_text("a line of the log\n" * 200_000)
        for path in (self.home.path / ".claude").rglob("*"):
            os.utime(path, (LONG_AGO, LONG_AGO))
        self.home.run("chown", "--recursive", f"{OWNER}:{GROUP}", ".").expect(0)
        self.home.run("chmod", "--recursive", "go+rX", ".").expect(0)

    def rotate_log(self, through: list[str]) -> Path:
        self.home.janitor("clean", "--log-max-size", "1MB", through=through).expect(0)
        (rotated,) = self.log.parent.glob("opencode.*.log.zst")
        return rotated

    def delete_and_restore(self, through: list[str]) -> None:
        self.home.janitor("delete", SESSION, "--agent=claude", "--yes", through=through).expect(0)
        self.assertFalse(self.companion.parent.exists())
        self.home.janitor("restore", SESSION, "--agent=claude", through=through).expect(0)

    def test_the_config_and_a_rotated_log_keep_every_permission(self) -> None:
        share_with_guest(self.home.config)
        share_with_guest(self.log)
        config, log = permissions(self.home.config), permissions(self.log)
        rotated = self.rotate_log([])
        self.assertIs(self.home.settings()["snapshot"], False)
        self.assertEqual(permissions(self.home.config), config)
        self.assertEqual(permissions(rotated), log)
        self.assertEqual(readers(rotated), {"guest"})

    def test_a_default_list_does_not_reach_a_replaced_file(self) -> None:
        for file in (self.home.config, self.log):
            file.chmod(0o640)
            os.setxattr(file.parent, DEFAULT, acl_for_guest(5))
        rotated = self.rotate_log([])
        self.assertEqual(readers(self.home.config), {"colleague"})
        self.assertEqual(readers(rotated), {"colleague"})

    def test_a_group_that_may_not_be_set_is_not_swapped_for_another(self) -> None:
        for file in (self.home.config, self.log, self.transcript):
            file.chmod(0o640)
        rotated = self.rotate_log(AS_OWNER)
        self.delete_and_restore(AS_OWNER)
        self.assertIs(self.home.settings()["snapshot"], False)
        self.assertEqual(readers(self.home.config), {"colleague"})
        self.assertEqual(readers(rotated), set())
        self.assertEqual(readers(self.transcript), set())

    def test_a_group_of_the_user_is_kept(self) -> None:
        self.log.chmod(0o640)
        rotated = self.rotate_log([*AS_OWNER[:-1], f"--groups={GROUP}"])
        self.assertEqual(readers(rotated), {"colleague"})

    def test_restored_files_and_their_folders_come_back_as_they_were(self) -> None:
        share_with_guest(self.transcript)
        os.chown(self.companion, OWNER, OTHER_GROUP)
        self.companion.parent.chmod(0o2750)
        paths = [self.transcript, self.companion, self.companion.parent]
        before = [permissions(path) for path in paths]
        os.setxattr(self.transcript.parent, DEFAULT, acl_for_guest(5))
        self.delete_and_restore([])
        self.assertEqual([permissions(path) for path in paths], before)

    def test_in_a_home_that_has_changed_hands_the_old_list_does_not_return(self) -> None:
        share_with_guest(self.transcript)
        self.home.janitor("delete", SESSION, "--agent=claude", "--yes").expect(0)
        self.home.run("chown", "--recursive", "60000", ".").expect(0)
        self.home.janitor("restore", SESSION, "--agent=claude").expect(0)
        self.assertEqual(self.transcript.stat().st_uid, 60000)
        self.assertEqual(readers(self.transcript), set())

    def test_our_own_files_inherit_nothing_from_a_shared_folder(self) -> None:
        home = self.home
        for folder in (home.path, home.own.parent):
            folder.chmod(0o2775)
            os.setxattr(folder, DEFAULT, acl_for_guest(7))
        session = home.column("SELECT id FROM session")[0]
        home.janitor("export", session, "--output", "export.json").expect(0)
        home.janitor("scan", "--html", "page.html").expect(0)
        home.janitor(*scenarios.Everything.words).expect(0)
        ours = [home.path / name for name in ("export.json", "page.html", "backups")]
        ours += [*home.path.glob("backups/*"), home.own, *home.own.rglob("*")]
        self.assertGreater(len(ours), 8)
        for path in ours:
            self.assertEqual((path, readers(path), os.listxattr(path)), (path, set(), []))

    def test_the_wal_of_a_repair_has_the_readers_of_the_database(self) -> None:
        home = self.home
        share_with_guest(home.database)
        with home.database.open("r+b") as file:
            file.write(bytes(100))
        # It is killed as it removes the WAL, so that can be looked at.
        wal = Path(f"{home.database}-wal")
        kill = ["strace", "-f", "-o/dev/null", "-P", str(wal), "-einject=ftruncate:signal=KILL"]
        home.janitor("doctor", "--repair", through=kill)
        self.assertGreater(wal.stat().st_size, 0)
        self.assertEqual(readers(wal), {"guest"})

    def test_the_wal_of_a_pass_has_the_readers_of_the_database(self) -> None:
        home = self.home
        share_with_guest(home.database)
        wal = Path(f"{home.database}-wal")
        kill = [
            "strace",
            "-f",
            "-o/dev/null",
            "-P",
            str(wal),
            "-einject=pwrite64:signal=KILL:when=3",
        ]
        home.janitor("clean", "--only", "database", through=kill)
        self.assertGreater(wal.stat().st_size, 0)
        self.assertEqual(readers(wal), {"guest"})
