"""Drives a real Codex through `exec`, and through its app server for what `exec` lacks."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from e2e.agents.transcripts import Prompter
from e2e.harness.model import Decide, Reply, Say, UseTool, shared_model
from e2e.harness.sandbox import Sandbox
from e2e.releases import Release

CONFIG = """\
model = "gpt-5.1-codex"
model_provider = "scripted"
model_context_window = 200000
model_auto_compact_token_limit = 100000
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
[features]
plugins = false
shell_snapshot = false
[analytics]
enabled = false
[model_providers.scripted]
name = "scripted"
base_url = "{url}"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""
ENVIRONMENT = {"SCRIPTED_KEY": "dummy"}
CONTEXT_IS_FULL = 150_000
UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
CLOCK = r'((?:create_time|turn_started_at_unix_ms)\\?": ?)[0-9.]+'
# Codex asks git for these beside the turn, and sends what has come in time.
GIT_STATE = r'\\"workspaces\\":\{.*?\}\},'


class AppServer:
    def __init__(self, send: IO[str], receive: IO[str]) -> None:
        self._send, self._receive = send, receive
        client = {"name": "e2e", "version": "1"}
        self.call("initialize", clientInfo=client, capabilities={"experimentalApi": True})

    def call(self, method: str, **params: object) -> Any:
        print(json.dumps({"id": method, "method": method, "params": params}), file=self._send)
        self._send.flush()
        answer = self.wait_for("id", method)
        if "error" in answer:
            raise AssertionError(f"{method}: {answer['error']}")
        return answer["result"]

    def wait_for(self, key: str, value: str) -> Any:
        return next(one for one in map(json.loads, self._receive) if one.get(key) == value)


class Codex:
    name = "codex"

    def __init__(self, release: Release) -> None:
        self.release = release
        self.sandbox = Sandbox()
        self.folder = self.sandbox.home / ".codex"
        self.folder.mkdir()
        (self.folder / "config.toml").write_text(CONFIG.format(url=shared_model().url))

    def start(self, prompt: str, *replies: Reply) -> str:
        """Begins a thread, and returns its id."""
        events: list[str] = []
        shared_model().during(lambda: events.extend(self._exec(prompt).splitlines()), *replies)
        return str(json.loads(events[0])["thread_id"])

    def resume(self, thread: str, prompt: str, *replies: Reply) -> list[Any]:
        return shared_model().during(lambda: self._exec("resume", thread, prompt), *replies)

    def show(self, thread: str, image: Path) -> None:
        shared_model().during(lambda: self._exec("resume", thread, "Look", f"--image={image}"))

    def next_request(self, session: str) -> Any:
        """Masks the clock, the state of git and the ids that this very turn mints."""
        began = time.time() * 1000
        request = self.resume(session, "One more prompt")[0]

        def unless_new(found: re.Match[str]) -> str:
            # A UUID of version 7 starts with its time.
            is_new = found[0][14] == "7" and int(found[0].replace("-", "")[:12], 16) >= began
            return "NEW" if is_new else found[0]

        text = re.sub(UUID, unless_new, json.dumps(request))
        text = re.sub(GIT_STATE, "", text)
        return json.loads(re.sub(CLOCK, r"\g<1>0", text))

    def compact(self, thread: str, summary: str) -> None:
        def ask() -> None:
            with self.serving() as server:
                server.call("thread/resume", threadId=thread)
                server.call("thread/compact/start", threadId=thread)
                server.wait_for("method", "turn/completed")

        shared_model().during(ask, Say(summary))

    def fork(self, thread: str) -> str:
        with self.serving() as server:
            return str(server.call("thread/fork", threadId=thread)["thread"]["id"])

    def pin(self, thread: str) -> None:
        with self.serving() as server:
            sections = server.call("threadSection/list")["data"]
            (pinned,) = (section["id"] for section in sections if section["name"] == "Pinned")
            server.call("thread/section/move", threadId=thread, sectionId=pinned)

    def revert_last_turn(self, thread: str) -> None:
        with self.serving() as server:
            turns = server.call("thread/resume", threadId=thread)["thread"]["turns"]
            if self.is_paginated:
                server.call("thread/revert", threadId=thread, beforeTurnId=turns[-1]["id"])
            else:
                server.call("thread/rollback", threadId=thread, numTurns=1)

    def delegate(self, prompt: str, task: str) -> tuple[str, str]:
        """Begins a thread that spawns a subagent and waits for it. Returns both ids."""
        namespace = "multi_agent_v1" if self.is_paginated else None
        children: list[str] = []

        def parent_waits_and_child_answers(request: Any) -> Say | UseTool:
            if not (spawned := re.search(UUID, str(request["input"][-1].get("output")))):
                return Say("The subagent's answer.")
            children.append(spawned[0])
            return UseTool("wait_agent", {"targets": children}, namespace)

        either = Decide(parent_waits_and_child_answers)
        spawn = UseTool("spawn_agent", {"message": task}, namespace)
        return self.start(prompt, spawn, either, either), children[0]

    @property
    def is_paginated(self) -> bool:
        return self.release.number >= (0, 150)

    def transcripts(self, session: str = "") -> list[Path]:
        return sorted(file for file in self.folder.rglob("rollout-*") if session in file.name)

    @contextmanager
    def serving(self) -> Iterator[AppServer]:
        with self.sandbox.dialogue([self.release.executable, "app-server"], ENVIRONMENT) as child:
            assert child.stdin and child.stdout
            yield AppServer(child.stdin, child.stdout)

    @contextmanager
    def holding_open(self, session: str) -> Iterator[Prompter]:
        with self.serving() as server:

            def prompt(text: str) -> None:
                server.call("turn/start", threadId=session, input=[{"type": "text", "text": text}])
                server.wait_for("method", "turn/completed")

            server.call("thread/resume", threadId=session)
            yield prompt

    def _exec(self, *arguments: str) -> str:
        command = ["exec", "--json", "--skip-git-repo-check", *arguments]
        return self.sandbox.run([self.release.executable, *command], ENVIRONMENT).stdout


def shell(command: str, input_tokens: int = 64) -> UseTool:
    return UseTool("exec_command", {"cmd": command, "login": False}, input_tokens=input_tokens)
