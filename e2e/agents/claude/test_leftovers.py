"""What the real Claude Code abandons goes, and what it has installed stays."""

import unittest
from pathlib import Path
from typing import ClassVar

from e2e.agents.claude.driver import Claude
from e2e.agents.plugins import PLUGIN, SKILL, cloning, write_marketplace
from e2e.agents.transcripts import STRONGEST, backdate
from e2e.harness.janitor import Janitor
from e2e.harness.model import UseTool
from e2e.releases import CLAUDE_2_1_150, CLAUDE_2_1_358, Release

# Below the sandbox's root.
LEFTOVERS = (
    "current/home/.claude/plugins/cache/temp_git_*",
    "current/home/.claude/plugins/cache/harbour/tides/1.0.0",
    "current/home/.claude/debug/*.txt",
    "current/home/.cache/claude-cli-nodejs/*/mcp-logs-files/*",
    "tmp/claude-*/*/*/tasks/*.output",
)


class EveryClaude(unittest.TestCase):
    release: ClassVar[Release]

    def setUp(self) -> None:
        self.claude = Claude(self.release)
        self.sandbox = self.claude.sandbox
        flags = ("--agent", "claude", "--tmp-dir", str(self.sandbox.tmp))
        self.janitor = Janitor(self.sandbox, flags=flags)

    def found(self, pattern: str) -> list[Path]:
        return list(self.sandbox.root.glob(pattern))

    def test_plugins_and_resume_after_the_strongest_policy(self) -> None:
        claude, sandbox, market = self.claude, self.sandbox, self.sandbox.root / "market"
        write_marketplace(market, "1.0.0")
        claude.manage("plugin", "marketplace", "add", str(market))
        claude.manage("plugin", "install", PLUGIN)
        write_marketplace(market, "1.1.0")
        claude.manage("plugin", "update", PLUGIN)
        claude.manage("mcp", "add", "files", "/bin/true")
        task = UseTool("Bash", {"command": "seq 100", "run_in_background": True})
        session = claude.start("With a task", "First prompt", task)
        claude.manage("--debug", "--print", "--resume", session, "Second prompt")
        claude.manage("mcp", "remove", "files")
        listed = claude.manage("plugin", "list", "--json")
        install = [str(claude.release.executable), "plugin", "install", "fog@harbour"]
        with cloning(sandbox, install, claude.environment):
            pass
        sandbox.save("installed")
        untouched = claude.next_request(session)
        sandbox.load("installed")
        self.assertIn(PLUGIN, listed)
        self.assertIn(SKILL, str(untouched))
        self.assertEqual([pattern for pattern in LEFTOVERS if not self.found(pattern)], [])
        backdate([*sandbox.home.rglob("*"), *sandbox.tmp.rglob("*")])

        self.janitor.run("clean", *STRONGEST, "--keep", session)

        self.assertEqual([file for pattern in LEFTOVERS for file in self.found(pattern)], [])
        self.assertEqual(len(self.found("current/home/.claude/backups/.claude.json.backup.*")), 1)
        self.assertEqual(claude.manage("plugin", "list", "--json"), listed)
        self.assertEqual(claude.next_request(session), untouched)

    def test_a_slash_command_is_a_title(self) -> None:
        (self.claude.folder / "commands").mkdir(parents=True)
        (self.claude.folder / "commands/moor.md").write_text("Moor at pier $ARGUMENTS.")

        self.claude.start(None, "/moor 12")

        (session,) = self.janitor.json("sessions")["sessions"]
        self.assertEqual(session["title"], "/moor 12")


class Claude2_1_150(EveryClaude):
    release = CLAUDE_2_1_150


class Claude2_1_358(EveryClaude):
    release = CLAUDE_2_1_358


# The base has no release of its own to run with.
del EveryClaude
