"""What `run -- true` adds to a start when the home is already clean."""

import os
import statistics
import sys
import time

from bench.homes import Bench, Home
from bench.measure import Command, environment
from bench.table import Table, duration, size

CACHE_FILES = 4000
STARTS_A_ROUND = 50
TRUE = "/bin/true"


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


def run(bench: Bench) -> Table:
    homes = [clean_home(bench, f"x{times}", bench.size * 0.075 * times) for times in (1, 10)]
    commands = [[TRUE], *(bench.janitor(home, "run", "--", TRUE) for home in homes)]
    starts, variables = bench.rounds * STARTS_A_ROUND, environment(bench.scratch)
    turns = [[start(command, variables) for command in commands] for _ in range(starts)]
    bare, *ours = map(statistics.median, zip(*turns, strict=True))

    table = Table(
        "A start on a clean home",
        f"Medians of {starts} starts in turn. Each home has {CACHE_FILES:,} cache files.",
        ["Command", "Database", "Time", f"Against `{TRUE}`"],
    )
    table.add(f"`{TRUE}`", "", duration(bare), "1.0x")
    for home, seconds in zip(homes, ours, strict=True):
        cells = (size(home.database_bytes), duration(seconds), f"{seconds / bare:.1f}x")
        table.add(f"`run -- {TRUE}`", *cells)
    table.judge(f"At most 20x `{TRUE}`", f"{ours[0] / bare:.1f}x", ours[0] <= 20 * bare)
    growth = ours[1] / ours[0]
    table.judge("At most twice that at ten times the size", f"{growth:.1f}x", growth <= 2)
    return table
