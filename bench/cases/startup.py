"""What `run -- true` adds to a start when the home is already clean."""

import os
import statistics
import sys
import time
from functools import partial

from bench.homes import Bench, Home
from bench.measure import Command, environment
from bench.table import Table, duration, size

CACHE_FILES = 4000
STARTS_A_ROUND = 50
TRUE = "/bin/true"
MOST_TIMES_TRUE = 10


def clean_home(bench: Bench, name: str, database_bytes: float) -> Home:
    home = bench.generate(name, database_bytes, "--pruned")
    for number in range(CACHE_FILES):
        cache = [".bun/install/cache", ".cache/opencode/node_modules"][number % 2]
        file = home.path / cache / f"package-{number // 40}" / f"{number}.js"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"export const number = {number};\n")
    bench.execute(bench.janitor(home, "clean"))
    home.settle("warm")
    return home


def start(command: Command, variables: dict[str, str]) -> float:
    """With no wrapper and no pipe, which would cost as much as `true` does."""
    silence = [(os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)]
    arguments = tuple(command)
    started = time.perf_counter()
    _, status = os.waitpid(
        os.posix_spawn(command[0], arguments, variables, file_actions=silence), 0
    )
    if status != 0:
        sys.exit(f"{command[0]} ended with wait status {status}")
    return time.perf_counter() - started


def change_database(home: Home) -> None:
    """A commit that leaves nothing to clean, as when OpenCode is opened and closed."""
    with home.connect() as connection:
        connection.execute("UPDATE project SET time_updated = time_updated + 1")


def compare(bench: Bench, home: Home, is_changing: bool) -> tuple[float, float]:
    """The median times of `true` by itself, and behind `run`."""
    timed = partial(start, variables=environment(bench.scratch))
    ours = bench.janitor(home, "run", "--", TRUE)
    # A start goes by a record only after an earlier one has found nothing to do.
    timed(ours)
    turns = []
    for _ in range(bench.rounds * STARTS_A_ROUND):
        if is_changing:
            change_database(home)
        turns.append((timed([TRUE]), timed(ours)))
    bare, behind_run = map(statistics.median, zip(*turns, strict=True))
    return bare, behind_run


def run(bench: Bench) -> Table:
    table = Table(
        "A start on a clean home",
        f"Medians of {bench.rounds * STARTS_A_ROUND} starts, in turn with `{TRUE}`. Each home has "
        f"{CACHE_FILES:,} cache files. A changed database has had one commit before each start.",
        ["Policy", "Database", "Since the last start", f"`{TRUE}`", f"`run -- {TRUE}`", "Ratio"],
    )
    ratios: dict[str, list[float]] = {"unchanged": [], "changed": []}
    for times in (1, 10):
        home = clean_home(bench, f"x{times}", bench.size * 0.075 * times)
        for policy in ("default", "from `init`"):
            if policy != "default":
                bench.execute(bench.janitor(home, "init", "--yes"))
                bench.execute(bench.janitor(home, "clean"))
                home.settle("warm")
            for state, found in ratios.items():
                bare, ours = compare(bench, home, is_changing=state == "changed")
                cells = (duration(bare), duration(ours), f"{ours / bare:.1f}x")
                table.add(policy, size(home.database_bytes), state, *cells)
                found.append(ours / bare)
    for state, found in ratios.items():
        target = f"At most {MOST_TIMES_TRUE}x `{TRUE}` with the database {state}"
        table.judge(target, f"{max(found):.1f}x at worst", max(found) <= MOST_TIMES_TRUE)
    return table
