"""OpenCode comes up in the middle of a command that expects it to be stopped."""

import signal
import unittest
from pathlib import Path
from typing import ClassVar

from e2e.agents.opencode.conversations import Conversation
from e2e.agents.opencode.growth import MEGABYTE, add_old_sessions, add_waste
from e2e.agents.opencode.home import Home
from e2e.harness.janitor import AGENT_IS_RUNNING
from e2e.harness.paths import BINARY
from e2e.harness.sandbox import Process
from e2e.releases import OPENCODE_1_19, OPENCODE_2_2, Release


def pause_once_it_writes(janitor: Process) -> None:
    """The pause stands for the minutes that a large database takes."""
    counters = Path(f"/proc/{janitor.child.pid}/io")
    while int(counters.read_text().split("wchar:")[1].split()[0]) < 2 * MEGABYTE:
        janitor.require_running()
    janitor.child.send_signal(signal.SIGSTOP)


class StartDuringCommand(unittest.TestCase):
    release: ClassVar[Release]
    home: ClassVar[Home]

    @classmethod
    def setUpClass(cls) -> None:
        cls.home = Home(cls.release)
        with cls.home.serving() as api:
            Conversation.begin(api, "Before").say("Hello")
        add_waste(cls.home, 20)
        add_old_sessions(cls.home, 10)
        cls.home.sandbox.save("grown")

    def setUp(self) -> None:
        self.home.sandbox.load("grown")

    def start_during(self, verb: str, *words: str | Path) -> None:
        before = self.home.message_counts()
        command: list[str | Path] = [BINARY, verb, "--home", self.home.sandbox.home, *words]
        with self.home.sandbox.background(command) as janitor:
            pause_once_it_writes(janitor)
            try:
                with self.home.serving() as api:
                    janitor.child.send_signal(signal.SIGCONT)
                    chat = Conversation.begin(api, "During")
                    chat.say("Hello")
                    self.assertEqual(janitor.child.wait(), AGENT_IS_RUNNING, janitor.output())
            finally:
                janitor.child.send_signal(signal.SIGCONT)
        self.assertEqual(self.home.database.damage(), [])
        self.assertEqual(list(self.home.message_counts() - before), [chat.session])
        self.assertEqual(before - self.home.message_counts(), {})

    def test_during_a_default_pass(self) -> None:
        self.start_during("clean")

    def test_while_a_backup_is_put_back(self) -> None:
        backups = self.home.sandbox.home / "backups"
        self.home.janitor.run("backup", str(backups))
        self.start_during("restore", "--backup", next(backups.iterdir()))


class Release1_19(StartDuringCommand):
    release = OPENCODE_1_19


class Release2_2(StartDuringCommand):
    release = OPENCODE_2_2


# The base has no release of its own to run with.
del StartDuringCommand
