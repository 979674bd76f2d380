"""Root on another user's home, and a user who may not read all of their own."""

import os
import signal
import subprocess
import unittest

from faults import scenarios, trace
from faults.home import Home, assert_same, sample
from faults.trials import note, try_each

USER = 54321
AS_USER = ["setpriv", f"--reuid={USER}", f"--regid={USER}", "--clear-groups"]


def hand_over(home: Home) -> None:
    subprocess.run(["chown", "--recursive", f"{USER}:{USER}", home.path], check=True)


def not_the_users(home: Home) -> list[str]:
    files = home.path.rglob("*")
    return [file.name for file in files if (file.stat().st_uid, file.stat().st_gid) != (USER, USER)]


class Users(unittest.TestCase):
    def setUp(self) -> None:
        self.home = self.enterContext(sample(2).copy())
        hand_over(self.home)

    def test_root_leaves_everything_to_the_owner_with_its_mode(self) -> None:
        home = self.home
        modes = {home.config: 0o640, home.database: 0o660}
        for file, mode in modes.items():
            file.chmod(mode)
        home.janitor("clean", "--live", "--only", "database").expect(0)
        self.assertEqual(not_the_users(home), [])
        home.janitor(*scenarios.Everything.words).expect(0)
        home.restore_everything()
        home.janitor("restore", "--backup", next(home.path.glob("backups/*"))).expect(0)
        self.assertEqual(not_the_users(home), [])
        self.assertEqual({file: file.stat().st_mode & 0o777 for file in modes}, modes)
        copies = [
            *home.path.glob("backups/*"),
            *filter(lambda it: it.is_file(), home.own.rglob("*")),
        ]
        self.assertEqual({file.stat().st_mode & 0o777 for file in copies}, {0o600})

    def test_root_killed_as_it_hands_a_file_over_does_not_lock_the_owner_out(self) -> None:
        words = scenarios.Everything.words

        def trial(step: trace.Step) -> bool:
            with self.home.copy() as home:
                result = trace.disturb(home, words, step, f"signal=KILL:when={step.number}")
                assert result and result.expect(-signal.SIGKILL)
                home.janitor(*words).expect(0)
                assert not not_the_users(home), f"root still owns {not_the_users(home)}"
                return True

        with self.home.copy() as home:
            steps = trace.record(home, words, {"fchown"})
        self.assertGreater(len(steps), 5)
        note(f"{try_each(steps, trial)} kills")

    def test_root_leaves_a_repaired_database_and_the_saved_one_to_the_owner(self) -> None:
        with self.home.database.open("r+b") as file:
            file.write(bytes(100))
        self.home.janitor("doctor", "--repair").expect(0, saying="Repaired")
        self.assertEqual(not_the_users(self.home), [])

    def test_doctor_names_a_file_of_root_and_its_command_mends_that(self) -> None:
        os.chown(self.home.database, 0, 0)
        result = self.home.janitor("doctor").expect(
            0, saying=r"opencode.db belongs\s+to\s+user\s+0"
        )
        command = result.output.split("To mend it: ")[1].splitlines()[0]
        self.home.run("sh", "-c", command).expect(0)
        self.assertEqual(not_the_users(self.home), [])

    def test_doctor_finds_nothing_where_opencode_runs_as_root_in_a_users_folder(self) -> None:
        subprocess.run(["chown", "--recursive", "0:0", self.home.data], check=True)
        self.home.janitor("doctor").expect(0, saying="Found nothing wrong")
        self.home.janitor("doctor", through=AS_USER).expect(0, 1, saying="chown")

    def test_unreadable_folder_is_named_and_stops_nothing_else(self) -> None:
        home = self.home
        rows = home.conversations_but_for_undo()
        (home.data / "tool-output").chmod(0)
        home.janitor("scan", through=AS_USER).expect(0, 1, saying="tool-output: Permission denied")
        home.janitor("clean", through=AS_USER).expect(1, saying="tool-output: Permission denied")
        self.assertEqual(home.redundant_events(), 0)
        assert_same(home.conversations_but_for_undo(), rows, "rows were lost")

    def test_unreadable_database_keeps_every_snapshot_store(self) -> None:
        home = self.home
        stores = set(home.data.glob("snapshot/*/*/HEAD"))
        home.database.chmod(0)
        home.janitor("clean", "--snapshots", "purge", through=AS_USER).expect(1, saying="denied")
        self.assertEqual(set(home.data.glob("snapshot/*/*/HEAD")), stores)

    def test_another_user_is_told_to_run_as_the_owner(self) -> None:
        with sample(2).copy() as roots:
            for mode in (0o755, 0o700):
                roots.path.chmod(mode)
                result = roots.janitor("clean", through=AS_USER).expect(1)
                self.assertEqual(result.output.count('`user: "0:0"`'), 1, result.output)
            self.assertGreater(roots.redundant_events(), 0)

    def test_the_owner_is_not_told_to_run_as_the_owner(self) -> None:
        (self.home.data / "tool-output").chmod(0)
        result = self.home.janitor("clean", through=AS_USER).expect(1, saying="chmod")
        self.assertNotIn(f"{USER}:{USER}", result.output)
