"""Whatever the janitor does to a home, the real Codex carries on as if it had not run."""

from pathlib import Path
from typing import ClassVar

from e2e.agents import transcripts
from e2e.agents.codex import conversations
from e2e.agents.codex.driver import Codex
from e2e.agents.transcripts import TRIM, contents
from e2e.releases import CODEX_0_120, CODEX_0_177, Release

SKILL = "---\nname: mine\ndescription: The user's skill\n---\n"


class EveryCodex(transcripts.TranscriptTests):
    release: ClassVar[Release]
    agent: ClassVar[Codex]
    old_output = conversations.OLD_OUTPUT
    belongings: ClassVar = {
        ".codex/auth.json": '{"OPENAI_API_KEY": "dummy"}',
        ".codex/AGENTS.md": "The user's instructions",
        ".codex/history.jsonl": '{"text": "An old prompt"}\n',
        ".codex/memories/MEMORY.md": "A memory",
        ".codex/plans/plan.md": "A plan",
        ".codex/rules/default.rules": "# A rule",
        ".codex/skills/mine/SKILL.md": SKILL,
    }

    @classmethod
    def setUpClass(cls) -> None:
        codex = Codex(cls.release)
        cls.keep_recording(codex, conversations.record(codex))

    def may_change(self, file: Path) -> bool:
        return file.name.startswith(("rollout-", "state_", "thread_history_", "logs_"))

    def carelessly_trimmed(self, lines: list[str]) -> list[str]:
        last = max(at for at, line in enumerate(lines) if '"type":"compacted"' in line)
        return [lines[0], *lines[last + 1 :]]


class Codex0_120(EveryCodex):
    release = CODEX_0_120
    # Its forks are copies, and its revert is a rollback event.
    trimmed: ClassVar = {"compacted_twice", "compacted_last", "forked", "fork", "subagent"}

    def test_default_pass_compresses_nothing_that_it_could_not_read(self) -> None:
        before = contents(self.agent.transcripts())

        self.clean()

        self.assertEqual(contents(self.agent.transcripts()), before)
        self.assert_resumes_the_same()


class Codex0_177(EveryCodex):
    release = CODEX_0_177
    trimmed: ClassVar = {"compacted_twice", "compacted_last", "fork", "subagent"}

    def test_default_pass_compresses_every_cold_rollout(self) -> None:
        self.clean()

        self.assertEqual({file.suffix for file in self.agent.transcripts()}, {".zst"})
        with self.agent.serving() as server:
            listed = server.call("thread/list", sourceKinds=["exec"])["data"]
        self.assertIn(self.sessions["plain"], [thread["id"] for thread in listed])
        self.assert_resumes_the_same()

    def test_index_lists_old_and_new_turns_after_a_trim(self) -> None:
        twice = self.sessions["compacted_twice"]
        self.clean(*TRIM)
        self.agent.next_request(twice)

        with self.agent.serving() as server:
            turns = server.call("thread/turns/list", threadId=twice, sortDirection="asc")["data"]

        prompts = [turn["items"][0]["content"][0]["text"].split()[0] for turn in turns]
        self.assertEqual(prompts, ["First", "Second", "Third", "Fourth", "One"])

    def test_fork_made_after_a_trim_is_not_broken_by_a_restore(self) -> None:
        twice = self.sessions["compacted_twice"]
        self.clean(*TRIM)
        fork = self.agent.fork(twice)

        self.janitor.run("restore", twice, status=1)

        self.assertIn("Second summary.", str(self.agent.next_request(fork)))


# The base has no release of its own to run with.
del EveryCodex
