"""How long a writer waits while `clean --live` removes the events beside it."""

import statistics
import sys

from bench.homes import Bench
from bench.measure import BLOCK
from bench.pruning import REDUNDANT
from bench.table import Table, duration, size
from bench.writes import LONGEST_WAIT, PAUSE, write_beside_a_pass

# The share of a generated database that is redundant events.
EVENTS = 0.92


def run(bench: Bench) -> Table:
    table = Table(
        f"A writer beside `clean --live`, which removes {size(bench.size)} of events",
        f"Another process commits a row of 2 kB every {duration(PAUSE)}, with OpenCode's busy "
        "timeout of 5 s. A whole write includes its commit and any checkpoint that this starts.",
        ["Auto-vacuum", "Pass", "Writes", "Median write", "99th percentile", "Longest write"],
    )
    table.columns += ["Longest wait for the lock", "Largest WAL", "On disk afterwards"]
    for mode, options in {"off": [], "incremental": ["--auto-vacuum"]}.items():
        home = bench.generate("live", bench.size / EVENTS, *options)
        home.settle("warm")
        writes, cost = write_beside_a_pass(bench, home)
        if left := home.number(f"SELECT count(*) FROM event WHERE {REDUNDANT}"):
            sys.exit(f"{left} redundant events were left")
        percentiles = statistics.quantiles(writes.totals, n=100, method="inclusive")
        longest = max(writes.totals)
        times = map(duration, (percentiles[49], percentiles[98], longest, max(writes.waits)))
        sizes = map(size, (writes.largest_wal, home.database.stat().st_blocks * BLOCK))
        table.add(mode, duration(cost.seconds), f"{len(writes.totals):,}", *times, *sizes)
        target = f"No write takes over {duration(LONGEST_WAIT)}, auto-vacuum {mode}"
        table.judge(target, duration(longest), longest <= LONGEST_WAIT)
        home.remove()
    return table
