"""The three kinds of folder, for each of which OpenCode derives a project's id in another way."""

import shutil
from collections.abc import Mapping
from enum import Enum
from pathlib import Path

from e2e.agents.opencode.api import Api
from e2e.agents.opencode.conversations import Conversation
from e2e.agents.opencode.home import Home

Sessions = Mapping[Path, str]
"""One for each folder."""

GREETING = "Remember the lighthouse."


class Kind(Enum):
    WITH_REMOTE = "with-remote"
    WITHOUT_REMOTE = "without-remote"
    OUTSIDE_GIT = "outside-git"


def make_folder(home: Home, kind: Kind, folder: Path | None = None) -> Path:
    """Makes the folder anew, by default beside the home's project."""
    folder = folder or home.sandbox.project.with_name(kind.value)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    # The text gives each repository a root commit of its own.
    (folder / "notes.txt").write_text(f"Notes of {folder.name}.\n")
    if kind != Kind.OUTSIDE_GIT:
        git(home, folder, "init")
        git(home, folder, "add", "--all")
        git(home, folder, "commit", "--message=First commit")
    if kind == Kind.WITH_REMOTE:
        add_remote(home, folder)
    return folder


def add_remote(home: Home, folder: Path) -> None:
    git(home, folder, "remote", "add", "origin", f"git@Example.invalid:ferries/{folder.name}.git")


def git(home: Home, folder: Path, *arguments: str) -> None:
    author = ["-c", "user.name=e2e", "-c", "user.email=e2e@localhost"]
    home.sandbox.run(["git", "-C", folder, *author, *arguments])


def in_folder(api: Api, folder: Path) -> Api:
    """A client of the same server that works in another folder. One start then serves them all."""
    client = type(api)(folder, api.port)
    client.names_its_folder = True
    return client


def begin(api: Api, folders: list[Path]) -> Sessions:
    """Starts a session in each folder."""
    sessions = {}
    for folder in folders:
        chat = Conversation.begin(in_folder(api, folder), f"In {folder.name}")
        chat.say(GREETING)
        sessions[folder] = chat.session
    return sessions
