"""A scratch home: running the janitor on it, and looking at it without the janitor's help."""

import functools
import hashlib
import json
import re
import shutil
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from faults import mounts
from faults.options import OPTIONS

Words = Sequence[str | Path]
Digests = dict[str, str]

# Only a hang reaches this, even on a busy machine.
PATIENCE_SECONDS = 600
REDUNDANT = "type IN ('message.updated.1', 'message.part.updated.1', 'session.updated.1')"
IS_PATCH = "json_extract(data, '$.type') = 'patch'"


@dataclass(frozen=True)
class Result:
    status: int
    output: str

    def expect(self, *statuses: int, saying: str = "") -> "Result":
        assert self.status in statuses, f"status {self.status}, not {statuses}:\n{self.output}"
        assert re.search(saying, self.output), f"{saying!r} is not in:\n{self.output}"
        return self


@dataclass(frozen=True)
class Home:
    path: Path

    @property
    def data(self) -> Path:
        return self.path / ".local/share/opencode"

    @property
    def database(self) -> Path:
        return self.data / "opencode.db"

    @property
    def own(self) -> Path:
        return self.path / ".local/share/opencode-janitor"

    @property
    def config(self) -> Path:
        return self.path / ".config/opencode/opencode.jsonc"

    def start(self, words: Words, through: Words = ()) -> subprocess.Popen[str]:
        """Relative paths in `words` are in the home."""
        return self.launch([*through, OPTIONS.binary, words[0], "--home", self.path, *words[1:]])

    def run(self, *command: str | Path) -> Result:
        return finish(self.launch(command))

    def launch(self, command: Words) -> subprocess.Popen[str]:
        return subprocess.Popen(
            command,
            cwd=self.path,
            env=environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def janitor(self, *words: str | Path, through: Words = ()) -> Result:
        return finish(self.start(words, through))

    def copy_to(self, disk: Path) -> "Home":
        subprocess.run(["cp", "--archive", self.path, disk / "home"], check=True)
        return Home(disk / "home")

    @contextmanager
    def copy(self) -> Iterator["Home"]:
        """On a disk of its own, which is the folder above it."""
        with mounts.tmpfs() as disk:
            yield self.copy_to(disk)

    def connect(self) -> closing[sqlite3.Connection]:
        """Opens the database as OpenCode would, which recovers its WAL."""
        return closing(sqlite3.connect(self.database, isolation_level=None))

    def column(self, query: str) -> list[str]:
        with self.connect() as connection:
            return [str(row[0]) for row in connection.execute(query)]

    def redundant_events(self) -> int:
        return int(self.column(f"SELECT count(*) FROM event WHERE {REDUNDANT}")[0])

    def conversations(self, *, with_undo_lists: bool = True) -> Digests:
        """Every row but the redundant events, by table. Fails unless the database is sound."""
        data = "data" if with_undo_lists else f"iif({IS_PATCH}, json_remove(data, '$.files'), data)"
        special = {
            "event": f"SELECT * FROM event WHERE NOT {REDUNDANT}",
            "part": f"SELECT id, message_id, session_id, time_created, {data} FROM part",
        }
        with self.connect() as connection:
            verdict = connection.execute("PRAGMA integrity_check").fetchall()
            assert verdict == [("ok",)], f"the database is damaged: {verdict[:3]}"
            tables = connection.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")
            return {
                name: digest(connection, special.get(name, f"SELECT * FROM {name}"))
                for (name,) in tables.fetchall()
            }

    def conversations_but_for_undo(self) -> Digests:
        """What a default pass leaves as it is: it turns snapshots off, and so disarms the turns."""
        return self.conversations(with_undo_lists=False)

    def armed_projects(self) -> list[str]:
        """Those in which Undo would delete the user's files, if their store were not whole."""
        return self.column(
            f"""SELECT DISTINCT project_id FROM session JOIN part ON session_id = session.id
                WHERE {IS_PATCH} AND json_array_length(data, '$.files') > 0"""
        )

    def settings(self) -> dict[str, object]:
        without_comments = re.sub(r"(?m)(^| )//.*|/\*.*\*/", "", self.config.read_text())
        return dict(json.loads(re.sub(r",\s*}", "}", without_comments)))

    def log_lines(self) -> set[bytes]:
        logs = (self.data / "log").glob("[!.]*")
        return {line for log in logs for line in read_log(log).splitlines()}

    def restore_everything(self) -> None:
        """The rows are the judge: a run that never got to remove anything cannot be restored."""
        runs = {volume.name.split(".")[0] for volume in self.own.glob("archive/*.zst")}
        for run in sorted(runs, reverse=True):
            self.janitor("restore", "--run", run).expect(0, 1)

    def leftovers(self) -> list[Path]:
        unsettled = [
            volume
            for volume in self.own.glob("archive/*.jsonl.zst")
            if not volume.with_suffix("").with_suffix(".json").exists()
        ]
        return [*self.path.rglob(".janitor-*"), *unsettled]


def environment() -> dict[str, str]:
    return {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "TMPDIR": tempfile.gettempdir()}


def finish(process: subprocess.Popen[str]) -> Result:
    """Waits for the process, and for any child that shares its output."""
    try:
        output, _ = process.communicate(timeout=PATIENCE_SECONDS)
    finally:
        process.kill()
    return Result(process.returncode, output)


def read_log(log: Path) -> bytes:
    if log.suffix != ".zst":
        return log.read_bytes()
    return subprocess.check_output(["zstd", "--decompress", "--stdout", log])


def digest(connection: sqlite3.Connection, query: str) -> str:
    rows = sorted(map(hash, connection.execute(query)))
    return f"{len(rows)} rows, {hash(tuple(rows)):x}"


def contents(folder: Path) -> Digests:
    def checksum(path: Path) -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha1").hexdigest()

    files = filter(Path.is_file, folder.rglob("*"))
    return {str(file.relative_to(folder)): checksum(file) for file in files}


def assert_same(found: Digests, expected: Digests, what: str) -> None:
    pairs = {name: (found.get(name), expected.get(name)) for name in found | expected}
    different = {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}
    assert not different, f"{what}; found and expected: {different}"


@functools.cache
def sample(megabytes: int, *options: str) -> Home:
    """A generated home that all tests share, so change only copies of it."""
    home = Home(Path(tempfile.mkdtemp()))
    command: Words = [OPTIONS.generator, home.path, f"{megabytes}MB", *options]
    subprocess.run(command, check=True, env=environment(), stdout=subprocess.DEVNULL)
    home.path.chmod(0o755)
    return home


def drop_files(home: Home) -> None:
    """Leaves only the database, so that nothing cheap can be freed."""
    for folder in ("log", "snapshot", "tool-output"):
        shutil.rmtree(home.data / folder)
