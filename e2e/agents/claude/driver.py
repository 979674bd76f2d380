"""Drives a real Claude Code in its print mode."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from e2e.agents.transcripts import Prompter
from e2e.harness.model import Reply, Say, UseTool, shared_model
from e2e.harness.sandbox import Command, Sandbox
from e2e.releases import Release

CONTEXT_IS_FULL = 195_000


class Claude:
    name = "claude"

    def __init__(self, release: Release) -> None:
        self.release = release
        self.sandbox = Sandbox()
        self.folder = self.sandbox.home / ".claude"
        self.environment = {
            "SHELL": "/bin/bash",
            "ANTHROPIC_BASE_URL": shared_model().url.removesuffix("/v1"),
            "ANTHROPIC_API_KEY": "sk-ant-dummy",
            "DISABLE_AUTOUPDATER": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "CLAUDE_CODE_AUTO_COMPACT_WINDOW": "200000",
            "CLAUDE_CODE_ENABLE_SDK_FILE_CHECKPOINTING": "1",
        }

    def manage(self, *arguments: str) -> str:
        """A command such as `plugin list`."""
        return self.sandbox.run([self.release.executable, *arguments], self.environment).stdout

    def start(self, title: str | None, prompt: str, *replies: Reply) -> str:
        """Begins a session, and returns its id."""
        session = str(uuid4())
        self._ask(["--session-id", session, *(["--name", title] if title else []), prompt], replies)
        return session

    def resume(self, session: str, prompt: str, *replies: Reply) -> list[Any]:
        return self._ask(["--resume", session, prompt], replies)

    def fork(self, session: str, prompt: str, *replies: Reply) -> str:
        fork = str(uuid4())
        self._ask(["--resume", session, "--fork-session", "--session-id", fork, prompt], replies)
        return fork

    def next_request(self, session: str) -> Any:
        (request,) = self.resume(session, "One more prompt")
        return request

    def transcripts(self, session: str = "") -> list[Path]:
        return sorted(self.folder.glob(f"projects/**/*{session}.jsonl"))

    @contextmanager
    def holding_open(self, session: str) -> Iterator[Prompter]:
        """Keeps the session open in one process, and gives a way to prompt it."""
        streams = ["--input-format=stream-json", "--output-format=stream-json", "--verbose"]
        command = self._command([*streams, "--resume", session])
        with self.sandbox.dialogue(command, self.environment) as child:

            def prompt(text: str) -> None:
                assert child.stdin and child.stdout
                message = {"type": "user", "message": {"role": "user", "content": text}}
                print(json.dumps(message), file=child.stdin, flush=True)
                next(line for line in child.stdout if json.loads(line)["type"] == "result")

            yield prompt

    def _command(self, arguments: list[str]) -> Command:
        tools = "--allowedTools=Bash,Write,Agent"
        return [self.release.executable, "--print", tools, *arguments]

    def _ask(self, arguments: list[str], replies: tuple[Reply, ...]) -> list[Any]:
        command = self._command(arguments)
        return shared_model().during(lambda: self.sandbox.run(command, self.environment), *replies)


def bash(command: str) -> UseTool:
    return UseTool("Bash", {"command": command})


def summary(text: str) -> Say:
    return Say(f"<summary>{text}</summary>")
