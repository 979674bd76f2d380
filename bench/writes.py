"""A second writer, which times how long the database keeps it waiting."""

import sqlite3
import time
from dataclasses import dataclass, field

PAUSE = 0.02
LONGEST_WAIT = 0.25


@dataclass
class Writes:
    """The seconds that each write waited for the lock, and those that it took in all."""

    waits: list[float] = field(default_factory=list)
    totals: list[float] = field(default_factory=list)
    largest_wal: int = 0

    def add_one(self, connection: sqlite3.Connection) -> None:
        row = (f"evt_bench{len(self.waits)}", len(self.waits), "x" * 2000)
        started = time.perf_counter()
        connection.execute("BEGIN IMMEDIATE")
        self.waits.append(time.perf_counter() - started)
        connection.execute("INSERT INTO event VALUES (?, 'bench', ?, 'bench', ?)", row)
        connection.execute("COMMIT")
        self.totals.append(time.perf_counter() - started)
