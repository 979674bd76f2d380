"""Looks into an agent's SQLite file without going through the janitor."""

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

INCREMENTAL_AUTO_VACUUM = 2

Row = tuple[Any, ...]
Tables = dict[str, Counter[Row]]


@dataclass(frozen=True)
class Database:
    path: Path

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Closes at once, because the janitor takes any open connection for a live agent."""
        uri = f"{self.path.as_uri()}?mode=rw"
        with closing(sqlite3.connect(uri, uri=True, timeout=30)) as connection, connection:
            yield connection

    def column(self, query: str, *parameters: object) -> list[Any]:
        with self.transaction() as connection:
            return [row[0] for row in connection.execute(query, parameters)]

    def value(self, query: str, *parameters: object) -> Any:
        (only,) = self.column(query, *parameters)
        return only

    def count(self, table: str) -> int:
        return int(self.value(f"SELECT count(*) FROM {table}"))

    def size(self) -> int:
        return self.path.stat().st_size

    def table_names(self) -> list[str]:
        return self.column("SELECT name FROM sqlite_schema WHERE type = 'table'")

    def tables(self, but: Collection[str] = ()) -> Tables:
        names = [name for name in self.table_names() if name not in but]
        with self.transaction() as connection:
            connection.text_factory = bytes
            return {name: Counter(connection.execute(f'SELECT * FROM "{name}"')) for name in names}

    def damage(self) -> list[str]:
        """What SQLite's own checks find wrong."""
        faults = [line for line in self.column("PRAGMA integrity_check") if line != "ok"]
        return faults + [f"orphan in {name}" for name in self.column("PRAGMA foreign_key_check")]


def changes(before: Tables, after: Tables) -> dict[str, str]:
    """The tables that differ, short enough for a failure message."""
    found = dict.fromkeys(before.keys() ^ after.keys(), "on one side only")
    for name in before.keys() & after.keys():
        lost, gained = before[name] - after[name], after[name] - before[name]
        if lost or gained:
            found[name] = f"{lost.total()} rows lost, {gained.total()} gained"
    return found
