"""Generated homes, fresh copies of them, and the page cache."""

import json
import os
import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bench.measure import Command, Cost, execute, measure

Warmth = Literal["warm", "cold"]

CHUNK = 256 << 20


@dataclass(frozen=True)
class Home:
    path: Path

    @property
    def database(self) -> Path:
        return self.path / ".local/share/opencode/opencode.db"

    @property
    def database_bytes(self) -> int:
        return self.database.stat().st_size

    def connect(self) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(self.database, isolation_level=None))

    def number(self, query: str) -> int:
        with self.connect() as connection:
            return int(connection.execute(query).fetchone()[0])

    def settle(self, warmth: Warmth) -> None:
        """Puts the database on the disk, and then into the page cache or out of it."""
        with self.database.open("rb", buffering=0) as file:
            os.fsync(file.fileno())
            if warmth == "cold":
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
                return
            buffer = bytearray(1 << 20)
            while file.readinto(buffer):
                pass

    def remove(self) -> None:
        shutil.rmtree(self.path)


@dataclass(frozen=True)
class Bench:
    binary: Path
    generator: Path
    scratch: Path
    size: int
    rounds: int
    days: int

    def janitor(self, home: Home, command: str, *arguments: str | Path) -> Command:
        return [self.binary, command, "--home", home.path, *arguments]

    def execute(self, command: Command) -> bytes:
        return execute(command, self.scratch)

    def measure(self, command: Command) -> Cost:
        return measure(command, self.scratch)

    def generate(self, name: str, size: float, *options: str) -> Home:
        home = Home(self.scratch / name)
        self.execute([self.generator, home.path, str(int(size)), *options])
        return home

    def fill(self, fill: Callable[[Path, int], None], count: int, name: str = "filled") -> Home:
        home = Home(self.scratch / name)
        shutil.rmtree(home.path, ignore_errors=True)
        fill(home.path, count)
        return home

    def last_run(self, home: Home) -> str:
        return str(
            json.loads(self.execute(self.janitor(home, "history", "--json")))["runs"][0]["run"]
        )

    def usual_home(self) -> Home:
        """The home of the usual size. All cases share it, so change only copies of it."""
        home = Home(self.scratch / "usual")
        return home if home.path.exists() else self.generate("usual", self.size)

    def copy(self, original: Home, warmth: Warmth = "warm", name: str = "copy") -> Home:
        """A home with only the database, because the baseline works on nothing else."""
        home = Home(self.scratch / name)
        shutil.rmtree(home.path, ignore_errors=True)
        home.database.parent.mkdir(parents=True)
        with original.database.open("rb") as source, home.database.open("wb") as target:
            while os.sendfile(target.fileno(), source.fileno(), None, CHUNK):
                # The cache may not have room for both files of the largest size.
                if original.database_bytes > 2 * self.size:
                    os.posix_fadvise(source.fileno(), 0, target.tell(), os.POSIX_FADV_DONTNEED)
        home.settle(warmth)
        return home

    def tidy(self) -> None:
        for folder in self.scratch.iterdir():
            if folder.is_dir() and folder.name != "usual":
                shutil.rmtree(folder)
