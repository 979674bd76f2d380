"""The tests that hold for every agent that keeps its sessions in files of JSON lines."""

import os
import time
import unittest
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Protocol

from e2e.harness.janitor import AGENT_IS_RUNNING, OTHER_PID_NAMESPACE, Janitor
from e2e.harness.sandbox import Sandbox, files_under

DAY = 86_400
TRIM = ("--trim-compacted",)
STRONGEST = (
    *("--trim-compacted", "--older-than", "1s", "--subagents-older-than", "1s", "--no-archive"),
    *("--log-max-age", "1s", "--output-max-age", "1s", "--caches", "--media"),
)


class Prompter(Protocol):
    def __call__(self, text: str) -> None: ...


class Agent(Protocol):
    name: str
    sandbox: Sandbox
    folder: Path

    def next_request(self, session: str) -> Any:
        """What the model is sent for one more prompt."""

    def transcripts(self, session: str = "") -> list[Path]: ...

    def holding_open(self, session: str) -> AbstractContextManager[Prompter]: ...


def contents(files: Iterable[Path]) -> dict[Path, bytes]:
    return {file: file.read_bytes() for file in files}


def backdate(files: Iterable[Path]) -> None:
    """Past every quiet time, and short of the age at which Claude Code cleans up by itself."""
    for file in files:
        then = file.stat().st_mtime - 10 * DAY
        os.utime(file, (then, then), follow_symlinks=False)


class TranscriptTests(unittest.TestCase):
    agent: ClassVar[Agent]
    sessions: ClassVar[dict[str, str]]
    untouched: ClassVar[dict[str, Any]]
    # The scenes that --trim-compacted shortens; "compacted_twice" is one.
    trimmed: ClassVar[set[str]]
    # The user's own files, relative to the home.
    belongings: ClassVar[Mapping[str, str]]
    old_output: ClassVar[str]

    @classmethod
    def keep_recording(cls, agent: Agent, sessions: dict[str, str]) -> None:
        cls.agent, cls.sessions = agent, sessions
        backdate(agent.transcripts())
        agent.sandbox.save("recorded")
        cls.untouched = {scene: agent.next_request(session) for scene, session in sessions.items()}

    def setUp(self) -> None:
        self.agent.sandbox.load("recorded")
        self.janitor = Janitor(self.agent.sandbox)
        self.selected = ("--agent", self.agent.name)

    def clean(self, *policy: str) -> Any:
        return self.janitor.json("clean", *self.selected, *policy)

    def scenes_of(self, outcome: Any, kind: str) -> set[str]:
        done = [
            one for one in outcome["actions"] if (one["kind"], one["outcome"]) == (kind, "done")
        ]
        targets = {action["target"] for action in done}
        return {scene for scene, session in self.sessions.items() if session in targets}

    def assert_resumes_the_same(self, *scenes: str) -> None:
        for scene in scenes or self.sessions:
            request = self.agent.next_request(self.sessions[scene])
            self.assertEqual(request, self.untouched[scene], f"{scene} resumes differently")

    def test_trim(self) -> None:
        twice = self.sessions["compacted_twice"]

        outcome = self.clean(*TRIM)

        self.assertEqual(self.scenes_of(outcome, "trim-session"), self.trimmed)
        self.assert_resumes_the_same()
        (transcript,) = self.agent.transcripts(twice)
        self.assertNotIn(self.old_output, transcript.read_text())
        found = self.janitor.json("search", *self.selected, self.old_output, "--in", twice)
        self.assertEqual({hit["field"] for hit in found["hits"]}, {"tool-output"})

    def test_restore_after_a_trim(self) -> None:
        before = contents(self.agent.transcripts())
        trimmed = [
            file for scene in self.trimmed for file in self.agent.transcripts(self.sessions[scene])
        ]

        self.janitor.run("restore", "--run", self.clean(*TRIM)["run"])

        self.assertEqual(contents(trimmed), {file: before[file] for file in trimmed})
        self.assert_resumes_the_same(*sorted(self.trimmed))

    def test_restore_after_the_conversation_has_gone_on(self) -> None:
        twice = self.sessions["compacted_twice"]
        (transcript,) = self.agent.transcripts(twice)
        original = transcript.read_bytes()
        self.clean(*TRIM)
        self.agent.next_request(twice)
        self.agent.sandbox.save("gone-on")
        expected = self.agent.next_request(twice)
        self.agent.sandbox.load("gone-on")

        self.janitor.run("restore", twice)

        self.assertEqual(transcript.read_bytes()[: len(original)], original)
        self.assertEqual(self.agent.next_request(twice), expected)

    def test_restore_after_deleting_every_session(self) -> None:
        before = contents(self.agent.transcripts())

        outcome = self.janitor.json("delete", *self.selected, "--yes", *self.sessions.values())
        self.assertEqual(self.agent.transcripts(), [])
        self.janitor.run("restore", "--run", outcome["run"])

        self.assertEqual(contents(self.agent.transcripts()), before)
        self.assert_resumes_the_same()

    def test_parent_goes_on_without_its_old_subagent(self) -> None:
        outcome = self.clean("--subagents-older-than", "5d")

        deletions = [one for one in outcome["actions"] if one["kind"] == "delete-session"]
        self.assertEqual([one["outcome"] for one in deletions], ["done"])
        self.assert_resumes_the_same("delegating")

    def test_live_session_in_another_pid_namespace_is_left_alone(self) -> None:
        twice = self.sessions["compacted_twice"]
        stranger = replace(self.janitor, launcher=OTHER_PID_NAMESPACE)
        (transcript,) = self.agent.transcripts(twice)
        with self.agent.holding_open(twice) as prompt:
            prompt("Before the janitor")
            # Its age must not be what protects it.
            settle(transcript)
            backdate([transcript])
            inode, before = transcript.stat().st_ino, transcript.read_bytes()

            stranger.run("clean", *self.selected, *TRIM, status=AGENT_IS_RUNNING)
            stranger.run("delete", *self.selected, "--yes", twice, status=AGENT_IS_RUNNING)
            prompt("After the janitor")

        self.assertEqual(transcript.stat().st_ino, inode)
        self.assertIn(b"After the janitor", transcript.read_bytes().removeprefix(before))
        self.assertIn(self.old_output, transcript.read_text())

    def test_strongest_policy_spares_the_users_files(self) -> None:
        home = self.agent.sandbox.home
        for name, text in self.belongings.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(text)
        everything = {home / name for name in files_under(home)}
        backdate(everything)
        before = contents(file for file in everything if not self.may_change(file))

        outcome = self.clean(*STRONGEST)

        self.assertTrue(self.scenes_of(outcome, "delete-session"))
        self.assertLessEqual({home / name for name in self.belongings}, before.keys())
        self.assertEqual(contents(before), before)

    def test_control_a_careless_trim_is_noticed(self) -> None:
        twice = self.sessions["compacted_twice"]
        (transcript,) = self.agent.transcripts(twice)
        transcript.write_text(
            "".join(self.carelessly_trimmed(transcript.read_text().splitlines(True)))
        )

        self.assertNotEqual(self.agent.next_request(twice), self.untouched["compacted_twice"])

    def may_change(self, file: Path) -> bool:
        """Whether the strongest policy may touch this file of the recorded home."""
        raise NotImplementedError

    def carelessly_trimmed(self, lines: list[str]) -> list[str]:
        raise NotImplementedError


def settle(transcript: Path) -> None:
    """Agents write a turn's last records just after they report its end."""
    size = None
    while size != (size := transcript.stat().st_size):
        time.sleep(0.5)
