"""A marketplace that both Codex and Claude Code can install from, and clones that never end."""

import json
import os
import signal
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from e2e.harness.sandbox import Command, Sandbox
from e2e.harness.waiting import wait_until

PLUGIN = "tides@harbour"
SKILL = "tides:tables"
UNREACHABLE = "git@localhost:harbour/fog.git"


def write_marketplace(folder: Path, version: str) -> None:
    plugins = [
        {"name": "tides", "source": "./tides"},
        {"name": "fog", "source": {"source": "url", "url": UNREACHABLE}},
    ]
    index = {"name": "harbour", "owner": {"name": "e2e"}, "plugins": plugins}
    files = {
        ".claude-plugin/marketplace.json": json.dumps(index),
        "tides/.claude-plugin/plugin.json": json.dumps({"name": "tides", "version": version}),
        "tides/skills/tables/SKILL.md": "---\nname: tables\ndescription: Tide tables\n---\n",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@contextmanager
def cloning(sandbox: Sandbox, command: Command, env: Mapping[str, str]) -> Iterator[None]:
    """Runs a command that clones UNREACHABLE until git waits for it, and kills it at the end."""
    sign, programs = sandbox.root / "git-waits", sandbox.root / "bin"
    sign.unlink(missing_ok=True)
    programs.mkdir(exist_ok=True)
    (programs / "ssh").write_text(f'#!/bin/sh\n[ "$1" = -G ] && exit\n: >{sign}\nexec sleep 60\n')
    (programs / "ssh").chmod(0o755)

    def git_waits() -> bool:
        process.require_running()
        return sign.exists()

    stalling = {**env, "PATH": f"{programs}:/usr/bin:/bin"}
    with sandbox.background(["setsid", *command], stalling) as process:
        try:
            wait_until(git_waits, "git to begin the clone")
            yield
        finally:
            os.killpg(process.child.pid, signal.SIGKILL)
            process.child.wait()
