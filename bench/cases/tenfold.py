"""Each kind of work on many small things, and on ten times as many."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench.homes import Bench, Home
from bench.measure import Cost, environment, judge_memory
from bench.table import Table, duration, size
from e2e.harness import crowds

OLD = ["--older-than", "90d"]
# Linear, with room for the logarithm of an index and for the noise of a short run.
MOST_GROWTH = 12

Fill = Callable[[Path, int], None]
AGENTS: dict[str, tuple[Fill, int, str]] = {
    "1.x": (crowds.sessions, 400, "opencode"),
    "2.x": (crowds.sessions_of_2x, 600, "opencode"),
    "Claude Code": (crowds.claude_sessions, 300, "claude"),
    "Codex": (crowds.codex_sessions, 300, "codex"),
}


def life_of_sessions(bench: Bench, fill: Fill, agent: str, count: int) -> dict[str, Cost]:
    home = bench.fill(fill, count)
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
    costs["restore"] = bench.measure(janitor("restore", "--run", bench.last_run(home)))
    return costs


def bring_in(bench: Bench, source: Home, fill: Fill, count: int) -> Cost:
    """Into a new home of the same generation."""
    home = bench.fill(fill, 0, name="new")
    cost = bench.measure(bench.janitor(home, "restore", "--from", source.path, "--all"))
    listed = bench.execute(bench.janitor(home, "sessions", "--json"))
    # Both homes had the same session of today already.
    if (arrived := len(json.loads(listed)["sessions"]) - 1) != count:
        sys.exit(f"{arrived} of {count} sessions were brought in")
    return cost


def start_after_a_stop(bench: Bench, count: int) -> dict[str, Cost]:
    """The pass is killed when it has archived, and has begun to delete."""
    home = bench.fill(partial(crowds.sessions, messages=16), count)
    command = bench.janitor(home, "clean", *OLD)
    with subprocess.Popen(command, env=environment(bench.scratch), stdout=subprocess.DEVNULL) as it:
        while it.poll() is None and not is_deleting(home):
            time.sleep(0.0005)
        it.kill()
    if it.returncode >= 0:
        sys.exit("the pass was over before it could be stopped")
    return {"start after a killed pass": bench.measure(bench.janitor(home, "run", "--", "true"))}


def is_deleting(home: Home) -> bool:
    try:
        return home.database.with_name("opencode.db-wal").stat().st_size > 100_000
    except FileNotFoundError:
        return False


def run(bench: Bench) -> Table:
    table = Table(
        "Ten times as many sessions",
        "Sessions of one message; of 16 where the pass is killed. CPU time, once each.",
        ["Sessions of", "Work", "Sessions", "CPU", "At ten times", "Growth", "Peak memory then"],
    )
    works = [
        (name, count, partial(life_of_sessions, bench, fill, agent))
        for name, (fill, count, agent) in AGENTS.items()
    ]
    worst = 0.0
    largest: list[Cost] = []
    for name, count, work in [("1.x", 400, partial(start_after_a_stop, bench)), *works]:
        few, many = work(count), work(10 * count)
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
