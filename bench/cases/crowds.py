"""Time and memory where sessions, messages or files are very many."""

import sys
from functools import partial

from bench.homes import Bench, Home
from bench.measure import Cost, judge_memory
from bench.table import Table, duration, size
from bench.writes import LONGEST_WAIT, PAUSE, write_beside_a_pass
from e2e.harness import crowds

OLD = ["--older-than", "90d"]
LIVE_SECONDS = 3


def delete(bench: Bench, home: Home) -> Cost:
    return checked(home, bench.measure(bench.janitor(home, "clean", *OLD)))


def checked(home: Home, cost: Cost) -> Cost:
    if (left := home.number("SELECT count(*) FROM session")) != 1:
        sys.exit(f"{left} sessions were left")
    return cost


def run(bench: Bench) -> Table:
    table = Table(
        "Very many small things",
        "Once each. Sessions have one message. Beside the live pass, another process commits a "
        f"row every {duration(PAUSE)}.",
        ["Work", "Time", "CPU", "Peak memory"],
    )

    costs = []

    def add(work: str, cost: Cost) -> Cost:
        table.add(work, duration(cost.seconds), duration(cost.cpu_seconds), size(cost.peak_bytes))
        costs.append(cost)
        return cost

    home = bench.fill(crowds.sessions, 1000)
    writes, cost = write_beside_a_pass(bench, home, *OLD)
    live = add("`clean --live` deletes 1,000 sessions", checked(home, cost)).seconds
    table.judge(f"That pass in {LIVE_SECONDS} s", duration(live), live <= LIVE_SECONDS)
    longest = max(writes.totals)
    target = f"No write beside it takes over {duration(LONGEST_WAIT)}"
    table.judge(target, duration(longest), longest <= LONGEST_WAIT)

    home = bench.fill(crowds.sessions, 4000)
    away = add("`clean` deletes 4,000", delete(bench, home))
    restore = bench.janitor(home, "restore", "--run", bench.last_run(home))
    ratio = add("`restore --run` brings them back", bench.measure(restore)).seconds / away.seconds
    table.judge("Restoring at most twice as long as the pass", f"{ratio:.2f}x", ratio <= 2)

    for count in (30_000, 100_000):
        add(f"`clean` deletes {count:,}", delete(bench, bench.fill(crowds.sessions, count)))

    home = bench.fill(partial(crowds.sessions, messages=200_000), 1)
    for command, word in {
        "search": "harbour",
        "show": "ses_0000000",
        "export": "ses_0000000",
    }.items():
        add(
            f"`{command}` in a session of 200,000 messages",
            bench.measure(bench.janitor(home, command, word)),
        )

    home = bench.fill(crowds.spilled_outputs, 1_000_000)
    add("`clean` removes a million spilled outputs", bench.measure(bench.janitor(home, "clean")))
    if any((home.database.parent / "tool-output").iterdir()):
        sys.exit("spilled outputs were left")
    judge_memory(table, costs)
    return table
