"""Each kind of work on many small things, and on ten times as many."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.homes import Bench, Home
from bench.measure import Cost, environment, judge_memory
from bench.table import Table, duration, size
from e2e.harness import crowds

OLD = ["--older-than", "90d"]
# Linear, with room for the logarithm of an index and for the noise of a short run.
MOST_GROWTH = 12
# For this long, ext4 without a journal passes over every deleted inode whenever it makes a file.
SECONDS_UNTIL_INODES_ARE_REUSED = 61

Fill = Callable[[Path, int], None]
AGENTS: dict[str, tuple[Fill, int, str]] = {
    "1.x": (crowds.sessions, 400, "opencode"),
    "2.x": (crowds.sessions_of_2x, 600, "opencode"),
    "Claude Code": (crowds.claude_sessions, 300, "claude"),
    "Codex": (crowds.codex_sessions, 300, "codex"),
}


@dataclass(frozen=True)
class Trial:
    costs: dict[str, Cost]
    archived: Home | None = None
    """The home whose sessions are still to be restored."""


def up_to_the_archive(bench: Bench, fill: Fill, agent: str, count: int) -> Trial:
    home = bench.fill(fill, count, name=f"{fill.__name__}-{count}")
    janitor = partial(bench.janitor, home)
    costs = {"`scan`": bench.measure(janitor("scan", "--agent", agent))}
    costs["`init`"] = bench.measure(janitor("init", "--agent", agent, "--dry-run"))
    if agent == "opencode":
        costs["`restore --from`"] = bring_in(bench, home, fill, count)
    costs["delete"] = bench.measure(janitor("clean", "--agent", agent, *OLD))
    listed = bench.execute(janitor("sessions", "--agent", agent, "--archived", "--json"))
    if (archived := len(json.loads(listed)["sessions"])) != count:
        sys.exit(f"{archived} of {count} sessions were archived")
    costs["search the archive"] = bench.measure(janitor("search", "--agent", agent, "harbour"))
    return Trial(costs, home)


def restore_all(bench: Bench, trials: list[Trial]) -> None:
    os.sync()
    time.sleep(SECONDS_UNTIL_INODES_ARE_REUSED)
    for trial in trials:
        if home := trial.archived:
            command = bench.janitor(home, "restore", "--run", bench.last_run(home))
            trial.costs["restore"] = bench.measure(command)


def bring_in(bench: Bench, source: Home, fill: Fill, count: int) -> Cost:
    """Into a new home of the same generation."""
    home = bench.fill(fill, 0, name="new")
    cost = bench.measure(bench.janitor(home, "restore", "--from", source.path, "--all"))
    listed = bench.execute(bench.janitor(home, "sessions", "--json"))
    # Both homes had the same session of today already.
    if (arrived := len(json.loads(listed)["sessions"]) - 1) != count:
        sys.exit(f"{arrived} of {count} sessions were brought in")
    return cost


def start_after_a_stop(bench: Bench, count: int) -> Trial:
    """The pass is killed when it has archived, and has begun to delete."""
    home = bench.fill(partial(crowds.sessions, messages=16), count)
    command = bench.janitor(home, "clean", *OLD)
    with subprocess.Popen(command, env=environment(bench.scratch), stdout=subprocess.DEVNULL) as it:
        while it.poll() is None and not is_deleting(home):
            time.sleep(0.0005)
        it.kill()
    if it.returncode >= 0:
        sys.exit("the pass was over before it could be stopped")
    start = bench.measure(bench.janitor(home, "run", "--", "true"))
    return Trial({"start after a killed pass": start})


def is_deleting(home: Home) -> bool:
    try:
        return home.database.with_name("opencode.db-wal").stat().st_size > 100_000
    except FileNotFoundError:
        return False


def run(bench: Bench) -> Table:
    table = Table(
        "Ten times as many sessions",
        "Sessions of one message; of 16 where the pass is killed. CPU time, once each. The "
        "restores come a minute after the deletions.",
        ["Sessions of", "Work", "Sessions", "CPU", "At ten times", "Growth", "Peak memory then"],
    )
    works = [
        (name, count, partial(up_to_the_archive, bench, fill, agent))
        for name, (fill, count, agent) in AGENTS.items()
    ]
    works.insert(0, ("1.x", 400, partial(start_after_a_stop, bench)))
    pairs = [(work(count), work(10 * count)) for _, count, work in works]
    restore_all(bench, [trial for pair in pairs for trial in pair])

    worst = 0.0
    largest: list[Cost] = []
    for (name, count, _), (small, large) in zip(works, pairs, strict=True):
        few, many = small.costs, large.costs
        largest += many.values()
        for step, cost in many.items():
            growth = cost.cpu_seconds / few[step].cpu_seconds
            times = (duration(it.cpu_seconds) for it in (few[step], cost))
            table.add(name, step, f"{count:,}", *times, f"{growth:.1f}x", size(cost.peak_bytes))
            worst = max(worst, growth)
    table.judge(
        f"At most {MOST_GROWTH}x the CPU time", f"{worst:.1f}x at worst", worst <= MOST_GROWTH
    )
    judge_memory(table, largest)
    return table
