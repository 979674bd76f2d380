"""Homes that a real release filled once, and what happens when their conversations go on."""

import json
import re
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from e2e.agents.opencode.api import ApiError
from e2e.agents.opencode.conversations import USERS_FILE, Conversation, hold_all
from e2e.agents.opencode.home import Home
from e2e.harness.model import shared_model
from e2e.releases import Release


@dataclass(frozen=True)
class Sequel:
    """What the next visit to a home brings."""

    requests: dict[str, list[Any]]
    """By scene, the whole requests that one more prompt sends to the model."""
    new_snapshot_files: set[Path]
    """What those prompts, and a new session that writes a file, added to the stores."""
    undo_error: str | None
    file_after_undo: str | None
    """The user's file once its rewrite is undone; None if that deleted it."""

    def differs_from(self, other: "Sequel") -> list[str]:
        return [scene for scene, sent in self.requests.items() if sent != other.requests[scene]]


class Recording:
    """Recorded by the first release, then opened by each later one."""

    def __init__(self, first: Release, *upgrades: Release) -> None:
        self.home = Home(first)
        self.prepare()
        with self.home.serving() as api:
            self.sessions = hold_all(api)
        for release in upgrades:
            self.home.release = release
            with self.home.serving():
                pass
        self.home.sandbox.save("recorded")
        self.untouched = self.visit()

    def prepare(self) -> None:
        """Comes before the first conversation."""

    def reset(self) -> Home:
        self.home.sandbox.load("recorded")
        return self.home

    def visit(self) -> Sequel:
        stored, began = self.home.snapshot_files(), time.strftime("%FT%TZ", time.gmtime())
        with self.home.serving() as api:
            requests = {}
            for scene, session in self.sessions.items():
                requests[scene] = shared_model().during(partial(api.send, session, "What next?"))
                if not requests[scene]:
                    raise AssertionError(f"resuming {scene} sent nothing to the model")
                if self.home.release.forked_from:
                    requests[scene] = without_new_times(requests[scene], began)
            Conversation.begin(api, "A new visit").write("harbour.txt", "Open all year.\n")
            added = self.home.snapshot_files() - stored
            undo_error = None
            try:
                Conversation(api, self.sessions["rewritten_file"]).undo_from(0)
            except ApiError as error:
                undo_error = str(error)
        file = self.home.sandbox.project / USERS_FILE
        return Sequel(requests, added, undo_error, file.read_text() if file.exists() else None)


def without_new_times(requests: list[Any], since: str) -> Any:
    """Kilo tells the model when each prompt was made."""

    def unless_new(found: re.Match[str]) -> str:
        return "NEW" if found[1] >= since else found[0]

    return json.loads(re.sub(r"Message time: ([\dT:-]+Z)", unless_new, json.dumps(requests)))
