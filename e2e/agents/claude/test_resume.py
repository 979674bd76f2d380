"""Whatever the janitor does to a home, the real Claude Code carries on as if it had not run."""

from pathlib import Path
from typing import ClassVar

from e2e.agents import transcripts
from e2e.agents.claude import conversations
from e2e.agents.claude.driver import Claude
from e2e.agents.transcripts import backdate
from e2e.releases import CLAUDE_2_1_150, CLAUDE_2_1_358, Release

SKILL = "---\nname: mine\ndescription: The user's skill\n---\n"


class EveryClaude(transcripts.TranscriptTests):
    release: ClassVar[Release]
    agent: ClassVar[Claude]
    old_output = conversations.OLD_OUTPUT
    trimmed: ClassVar = {"compacted_twice", "fork"}
    belongings: ClassVar = {
        ".claude/.credentials.json": '{"token": "dummy"}',
        ".claude/CLAUDE.md": "The user's instructions",
        ".claude/history.jsonl": '{"display": "An old prompt"}\n',
        ".claude/plans/plan.md": "A plan",
        ".claude/projects/-work/memory/MEMORY.md": "A memory",
        ".claude/settings.json": '{"theme": "dark"}',
        ".claude/skills/mine/SKILL.md": SKILL,
        ".claude/tasks/list/1.json": "{}",
    }

    @classmethod
    def setUpClass(cls) -> None:
        claude = Claude(cls.release)
        cls.keep_recording(claude, conversations.record(claude))

    def may_change(self, file: Path) -> bool:
        is_of_a_session = any(session in str(file) for session in self.sessions.values())
        return is_of_a_session or file.parent.name == "shell-snapshots"

    def test_default_pass(self) -> None:
        pasted = self.agent.folder / "paste-cache/0123456789abcdef.txt"
        pasted.parent.mkdir(exist_ok=True)
        pasted.write_text("Pasted long ago")
        backdate([pasted])

        self.clean()

        self.assertFalse(pasted.exists())
        self.assert_resumes_the_same()


class Claude2_1_150(EveryClaude):
    release = CLAUDE_2_1_150

    def carelessly_trimmed(self, lines: list[str]) -> list[str]:
        return [line for line in lines if '"isCompactSummary":true' not in line]


class Claude2_1_358(EveryClaude):
    release = CLAUDE_2_1_358

    def carelessly_trimmed(self, lines: list[str]) -> list[str]:
        """Cuts at the boundary, and so loses the messages that it preserves."""
        return lines[max(at for at, line in enumerate(lines) if "compact_boundary" in line) :]


# The base has no release of its own to run with.
del EveryClaude
