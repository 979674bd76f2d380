"""An OpenCode installed in a sandbox: its files, and its server."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from e2e.agents.opencode.api import MODEL, PASSWORD, PORT, PROVIDER, Api, api_for
from e2e.agents.opencode.conversations import USERS_FILE, USERS_TEXT
from e2e.harness.database import Database
from e2e.harness.janitor import Janitor
from e2e.harness.model import shared_model
from e2e.harness.sandbox import Command, Process, Sandbox, files_under
from e2e.releases import KILO_7_7, Release

OFFLINE_ENVIRONMENT = {
    "OPENCODE_PURE": "1",
    "OPENCODE_SERVER_PASSWORD": PASSWORD,
    "OPENCODE_SERVER_USERNAME": "opencode",
    **{
        f"OPENCODE_DISABLE_{feature}": "1"
        for feature in ("AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH")
    },
}


class Home:
    def __init__(self, release: Release, sandbox: Sandbox | None = None) -> None:
        self.release = release
        self.sandbox = sandbox or Sandbox()
        self.janitor = Janitor(
            self.sandbox, flags=("--agent", release.name) if release.forked_from else ()
        )
        self.config_dir = self.sandbox.home / ".config" / release.name
        self.data_dir = self.sandbox.home / ".local/share" / release.name
        self.snapshot_dir = self.data_dir / "snapshot"
        self.database = Database(self.data_dir / f"{release.name}.db")
        self.environment = {
            name.replace("OPENCODE", release.name.upper()): value
            for name, value in OFFLINE_ENVIRONMENT.items()
        }
        self.write_config()
        # Uncommitted work, of which a snapshot store is the only other copy.
        self.sandbox.commit_project({USERS_FILE: "To be written.\n"})
        (self.sandbox.project / USERS_FILE).write_text(USERS_TEXT)

    def write_config(self, settings: object = None, name: str | None = None) -> None:
        self.config_dir.mkdir(parents=True, exist_ok=True)
        text = json.dumps(settings or self.usual_settings(), indent=2)
        file = self.config_dir / (name or f"{self.release.name}.json")
        file.write_text(f"// Settings for the test suite.\n{text}\n")

    def message_counts(self) -> Counter[str]:
        """By session, in the table that this release reads."""
        table = "message" if self.release.number < (2,) else "session_message"
        return Counter(self.database.column(f"SELECT session_id FROM {table}"))

    def redundant_events(self) -> Counter[str]:
        """By session."""
        query = "SELECT aggregate_id FROM event WHERE type LIKE '%.updated.1'"
        return Counter(self.database.column(query))

    def pending_2x_reverts(self) -> list[str]:
        return self.database.column("SELECT id FROM session_v2 WHERE revert IS NOT NULL")

    def snapshot_files(self) -> set[Path]:
        files = files_under(self.snapshot_dir)
        # Kilo repacks a store even with snapshots off, and gives each snapshot a ref.
        is_kilo = self.release == KILO_7_7
        return {file for file in files if not is_kilo or "/refs/kilo/snapshots/" in str(file)}

    @contextmanager
    def starting(self, launcher: Command = (), port: int = PORT) -> Iterator[tuple[Api, Process]]:
        """Launches the server and does not wait for it."""
        serve = [str(self.release.executable), "serve", "--hostname=127.0.0.1", f"--port={port}"]
        command = [*launcher, *self.sandbox.launcher, *serve]
        with self.sandbox.background(command, self.environment) as process:
            yield api_for(self.release, self.sandbox.native(self.sandbox.project), port), process

    @contextmanager
    def serving(self) -> Iterator[Api]:
        with self.starting() as (api, process):
            api.await_ready(process.require_running)
            yield api

    def usual_settings(self) -> dict[str, object]:
        # A short tail leaves history to trim. Releases before 1.15 reject these keys.
        tail = {"preserve_recent_tokens": 1000, "tail_turns": 1}
        provider = {
            "models": {MODEL: {"limit": {"context": 128_000, "output": 4096}}},
            "npm": "@ai-sdk/openai-compatible",
            "options": {"apiKey": "unused", "baseURL": shared_model().url},
        }
        return {
            "compaction": {"auto": False, **(tail if self.release.number >= (1, 15) else {})},
            "model": f"{PROVIDER}/{MODEL}",
            "permission": "allow",
            "provider": {PROVIDER: provider},
        }
