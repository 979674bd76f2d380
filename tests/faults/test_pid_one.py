"""As a container's first process, to which the kernel delivers only the signals that it handles."""

import fcntl
import os
import signal
import subprocess
import time
import unittest

from faults.home import Words, finish, sample

AS_PID_ONE = ["unshare", "--pid", "--fork", "--kill-child"]
WAITING = "waiting for another opencode-janitor"


def children(pid: int) -> list[int]:
    found = subprocess.run(["pgrep", "--parent", str(pid)], capture_output=True, check=False)
    return [int(child) for child in found.stdout.split()]


class PidOne(unittest.TestCase):
    def setUp(self) -> None:
        self.home = self.enterContext(sample(2).copy())

    def start(self, words: Words, until: str) -> tuple[subprocess.Popen[str], int]:
        """Returns `unshare`, which passes the status on, and the janitor's pid as we see it."""
        process = self.home.start(words, through=AS_PID_ONE)
        self.addCleanup(process.kill)
        self.read_until(process, until)
        [janitor] = children(process.pid)
        return process, janitor

    def read_until(self, process: subprocess.Popen[str], text: str) -> None:
        self.assertTrue(any(text in line for line in process.stdout or ()), f"no {text!r} came")

    def hold_the_pass_up(self) -> None:
        """With the lock of another janitor, the pass does not end unless a signal ends it."""
        folder = os.open(self.home.path, os.O_RDONLY)
        self.addCleanup(os.close, folder)
        fcntl.flock(folder, fcntl.LOCK_EX)

    def test_run_hands_pid_one_to_its_command(self) -> None:
        result = self.home.janitor(
            "run", "--", "sh", "-c", "echo pid $$; exit 7", through=AS_PID_ONE
        )
        result.expect(7, saying=r"pid 1\n")
        self.assertEqual(self.home.redundant_events(), 0)

    def test_run_stops_in_the_middle_of_a_pass_without_starting_its_command(self) -> None:
        self.hold_the_pass_up()
        for stop in (signal.SIGTERM, signal.SIGINT):
            process, janitor = self.start(["run", "--", "touch", "started"], until=WAITING)
            os.kill(janitor, stop)
            finish(process).expect(128 + stop)
            self.assertFalse((self.home.path / "started").exists())

    def test_run_starts_its_command_when_the_pass_is_killed(self) -> None:
        self.hold_the_pass_up()
        process, janitor = self.start(["run", "--", "sh", "-c", "exit 7"], until=WAITING)
        os.kill(children(janitor)[0], signal.SIGKILL)
        finish(process).expect(7, saying="starts all the same")

    def test_watch_stops_in_the_middle_of_a_pass(self) -> None:
        self.hold_the_pass_up()
        for stop in (signal.SIGTERM, signal.SIGINT):
            process, janitor = self.start(["watch"], until=WAITING)
            os.kill(janitor, stop)
            finish(process).expect(0)

    def test_watch_makes_a_pass_on_sighup_and_stops_while_idle(self) -> None:
        process, janitor = self.start(["watch"], until="Next pass")
        os.kill(janitor, signal.SIGHUP)
        self.read_until(process, "Next pass")
        os.kill(janitor, signal.SIGTERM)
        finish(process).expect(0)

    def test_watch_outlives_a_pass_that_is_killed(self) -> None:
        self.hold_the_pass_up()
        process, janitor = self.start(["watch"], until=WAITING)
        os.kill(children(janitor)[0], signal.SIGKILL)
        self.read_until(process, "Next pass")
        # That line comes from another child, which has yet to end and be reaped.
        deadline = time.monotonic() + 30
        while left := children(janitor):
            self.assertLess(time.monotonic(), deadline, f"{left} are never reaped")
            time.sleep(0.01)
        self.home.janitor("health").expect(1, saying="killed by signal 9")
        os.kill(janitor, signal.SIGTERM)
        finish(process).expect(0)
