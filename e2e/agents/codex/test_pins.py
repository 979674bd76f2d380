"""A thread that the real Codex pinned is neither deleted nor trimmed."""

import unittest
from pathlib import Path

from e2e.agents.codex.conversations import LONG_OUTPUT, OLD_OUTPUT
from e2e.agents.codex.driver import CONTEXT_IS_FULL, Codex
from e2e.agents.transcripts import TRIM, backdate
from e2e.harness.database import Database
from e2e.harness.janitor import Janitor
from e2e.harness.model import Say
from e2e.releases import CODEX_0_177


def compacted_thread(codex: Codex) -> str:
    thread = codex.start("First prompt", LONG_OUTPUT)
    codex.resume(thread, "Second prompt", Say("Second answer.", CONTEXT_IS_FULL))
    codex.resume(thread, "Third prompt", Say("A summary."))
    return thread


class Pins(unittest.TestCase):
    def test_in_the_usual_place(self) -> None:
        codex = Codex(CODEX_0_177)
        self.assert_pin_protects(codex, codex.folder)

    def test_with_a_tilde_in_sqlite_home(self) -> None:
        codex = Codex(CODEX_0_177)
        config = codex.folder / "config.toml"
        config.write_text(f'sqlite_home = "~/somewhere"\n{config.read_text()}')
        self.assert_pin_protects(codex, codex.sandbox.home / "somewhere")

    def assert_pin_protects(self, codex: Codex, sqlite_home: Path) -> None:
        pinned, unpinned, newest = (compacted_thread(codex) for _ in range(3))
        codex.pin(pinned)
        backdate(codex.transcripts())
        janitor = Janitor(codex.sandbox)

        outcome = janitor.json("clean", "--agent", codex.name, "--older-than", "1s", *TRIM)

        removals = {
            (action["kind"], action["target"])
            for action in outcome["actions"]
            if action["kind"] in ("delete-session", "trim-session")
        }
        self.assertEqual(removals, {("delete-session", unpinned), ("trim-session", newest)})
        self.assertEqual(codex.transcripts(unpinned), [])
        (state,) = sqlite_home.glob("state_*.sqlite")
        self.assertCountEqual(Database(state).column("SELECT id FROM threads"), [pinned, newest])
        # Resuming unpacks a compressed rollout.
        codex.resume(pinned, "One more prompt")
        (transcript,) = codex.transcripts(pinned)
        self.assertIn(OLD_OUTPUT, transcript.read_text())
