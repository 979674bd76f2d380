"""A second writer, which times how long the database keeps it waiting."""

import sqlite3
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from bench.homes import Bench, Home
from bench.measure import Cost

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


def write_beside_a_pass(bench: Bench, home: Home, *options: str) -> tuple[Writes, Cost]:
    writes, wal = Writes(), home.database.with_name("opencode.db-wal")
    with home.connect() as connection, ThreadPoolExecutor() as pool:
        connection.executescript("PRAGMA busy_timeout = 5000; PRAGMA synchronous = NORMAL")
        writes.add_one(connection)
        command = bench.janitor(home, "clean", "--live", "--only", "database", *options)
        cleaning = pool.submit(bench.measure, command)
        while not cleaning.done():
            writes.add_one(connection)
            writes.largest_wal = max(writes.largest_wal, wal.stat().st_size)
            time.sleep(PAUSE)
    written = home.number("SELECT count(*) FROM event WHERE aggregate_id = 'bench'")
    if lost := len(writes.waits) - written:
        sys.exit(f"{lost} writes were lost")
    return writes, cleaning.result()
