"""`clean --quit-agent` ends an idle OpenCode of this home, and no other."""

import json
import signal
import subprocess
import unittest
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import Any, ClassVar

from e2e.agents.opencode.api import PORTS, Api
from e2e.agents.opencode.conversations import Conversation
from e2e.agents.opencode.home import Home
from e2e.harness.janitor import AGENT_IS_RUNNING, OTHER_PID_NAMESPACE, Janitor
from e2e.harness.model import Decide, Say
from e2e.harness.paths import BINARY
from e2e.harness.sandbox import Process
from e2e.harness.waiting import PATIENCE_SECONDS, wait_until
from e2e.releases import KILO_7_7, OPENCODE_1_3, OPENCODE_1_19, OPENCODE_2_2, Release


def clean(home: Home, janitor: Janitor | None = None, status: int = 0) -> str:
    """Returns the notices. The cache gives the pass work that needs the agent stopped."""
    cache = home.sandbox.home / ".npm/_cacache/index"
    cache.parent.mkdir(parents=True, exist_ok=True)
    cache.write_text("cached")
    flags = ("--json", "--caches", "--quit-agent")
    document = json.loads((janitor or home.janitor).run("clean", *flags, status=status))
    return "\n".join(notice["message"] for notice in document["notices"])


@contextmanager
def running(home: Home, port: int = PORTS[0]) -> Iterator[tuple[Api, Process]]:
    with home.starting(port=port) as (api, process):
        api.await_ready(process.require_running)
        yield api, process


@contextmanager
def in_a_turn(chat: Conversation) -> Iterator[None]:
    """The model has the request, and answers when the block ends."""
    is_asked, may_answer = Event(), Event()

    def answer(_request: Any) -> Say:
        is_asked.set()
        may_answer.wait(PATIENCE_SECONDS)
        return Say("The tide turns at six.")

    with ThreadPoolExecutor() as pool:
        turn = pool.submit(chat.say, "When does the tide turn?", Decide(answer))
        wait_until(is_asked.is_set, "the model to be asked")
        try:
            yield
        finally:
            may_answer.set()
        turn.result()


class EveryRelease(unittest.TestCase):
    release: ClassVar[Release]

    def test_it_quits_after_its_turn_and_not_during_it(self) -> None:
        home = Home(self.release)
        with running(home) as (api, process):
            chat = Conversation.begin(api, "Tides")
            with in_a_turn(chat):
                said = clean(home, status=AGENT_IS_RUNNING)
                self.assertIn(f"in the middle of a turn in {chat.session}", said)

            self.assertIn("OpenCode has quit", clean(home))

            self.assertNotEqual(process.child.wait(PATIENCE_SECONDS), -signal.SIGKILL)
        with home.serving() as api:
            Conversation(api, chat.session).say("And tomorrow?")

    def test_it_does_not_quit_for_a_command_of_its_own(self) -> None:
        home = Home(self.release)
        said = home.sandbox.root / "said"
        with running(home) as (api, process):
            command = api.shell_tool(f"{BINARY} clean --quit-agent >{said} 2>&1")
            Conversation.begin(api, "Tidying").say("Clean up.", command)
            self.assertIn("this command runs inside it", said.read_text())
            process.require_running()

    def test_its_terminal_ui_quits_and_leaves_nothing_running(self) -> None:
        """On 2.x it starts a background service, and would start another if that went first."""
        home = Home(self.release)
        with home.sandbox.terminal([self.release.executable], home.environment) as terminal:
            terminal.await_words("parrot")
            with ThreadPoolExecutor() as pool:
                cleaning = pool.submit(clean, home)
                # The terminal has to be read meanwhile, and that fails once its program has ended.
                with self.assertRaisesRegex(AssertionError, "missed the end"):
                    terminal.wait_until(lambda: False, "the end")
                self.assertIn("OpenCode has quit", cleaning.result())
            self.assertEqual(clean(home).count("has quit"), 0)


class Quit1_3(EveryRelease):
    release = OPENCODE_1_3


class Quit1_19(EveryRelease):
    release = OPENCODE_1_19

    def test_that_of_another_home_or_container_stays(self) -> None:
        home, other_home = Home(self.release), Home(self.release)
        with running(home) as (_, ours), running(other_home, PORTS[1]) as (_, theirs):
            # The second sees our processes in `/proc`, under ids that mean others in its namespace.
            for launcher in (OTHER_PID_NAMESPACE, ("unshare", "--pid", "--fork")):
                said = clean(home, Janitor(home.sandbox, launcher), AGENT_IS_RUNNING)
                self.assertIn("its process cannot be seen from here", said)
            ours.require_running()

            self.assertIn("OpenCode has quit", clean(home))

            theirs.require_running()

    def test_one_whose_database_is_in_memory_stays(self) -> None:
        home = Home(self.release)
        home.environment["OPENCODE_DB"] = ":memory:"
        with running(home) as (api, process):
            api.new_session("Tides")
            said = clean(home, status=AGENT_IS_RUNNING)
            self.assertIn("may be working in another database", said)
            process.require_running()

    def test_one_that_is_suspended_goes_on_working_when_it_is_resumed(self) -> None:
        home = Home(self.release)
        with running(home) as (api, process):
            process.child.send_signal(signal.SIGSTOP)
            try:
                self.assertIn("is suspended", clean(home, status=AGENT_IS_RUNNING))
            finally:
                process.child.send_signal(signal.SIGCONT)
            api.new_session("Tides")
            process.require_running()

    def test_kilo_quits_only_when_it_is_named(self) -> None:
        home = Home(KILO_7_7)
        with running(home) as (api, process):
            api.new_session("Tides")
            Janitor(home.sandbox).run("clean", "--quit-agent")
            process.require_running()

            self.assertIn("Kilo has quit", clean(home))


class Quit2_2(EveryRelease):
    release = OPENCODE_2_2

    def test_its_background_service_quits(self) -> None:
        home = Home(self.release)
        with self.service(home) as registration:
            self.assertIn("OpenCode has quit", clean(home))
            # The service removes this itself, so it has shut down in good order.
            self.assertFalse(registration.exists())

    def test_the_service_stops_as_the_hint_says(self) -> None:
        home = Home(self.release)
        with self.service(home):
            self.assertIn("`opencode service stop`", home.janitor.run("scan"))
            self.opencode(home, "service", "stop")
            self.assertNotIn("is running", home.janitor.run("scan"))

    def test_the_service_quits_without_its_registration(self) -> None:
        """That is how it is asked on Windows, which has no signal for it."""
        home = Home(self.release)
        with self.service(home) as registration:
            registration.unlink()
            wal = Path(f"{home.database.path}-wal")
            wait_until(lambda: not wal.exists(), "the service to close its database")

    @contextmanager
    def service(self, home: Home) -> Iterator[Path]:
        """Runs the service without a client, and gives the file in which it registers."""
        self.opencode(home, "service", "start")
        try:
            yield home.sandbox.home / ".local/state/opencode/service.json"
        finally:
            self.opencode(home, "service", "stop")

    def opencode(self, home: Home, *arguments: str) -> subprocess.CompletedProcess[str]:
        return home.sandbox.run([self.release.executable, *arguments], home.environment)


del EveryRelease
