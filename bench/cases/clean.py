"""`clean`, `scan` and the content rules against the baseline, warm and cold."""

from bench.homes import Bench, Home, Warmth
from bench.measure import COST_COLUMNS, Cost, in_turn, judge_memory
from bench.pruning import baseline, clean
from bench.table import Table, size

RULES = ["--trim-compacted", "--older-than", "90d"]
BASELINE, CLEAN, SCAN, RETENTION = "`sqlite3`", "`clean`", "`scan`", f"`clean {' '.join(RULES)}`"

# What no tool can avoid. It is long on a file system that discards blocks as it frees them.
CUT = "`truncate` to 7%"


def compare(bench: Bench, home: Home, warmth: Warmth) -> dict[str, Cost]:
    def scan() -> Cost:
        home.settle(warmth)
        return bench.measure(bench.janitor(home, "scan"))

    def cut() -> Cost:
        file = bench.copy(home, warmth).database
        return bench.measure(["truncate", f"--size={home.database_bytes * 7 // 100}", file])

    contenders = {
        BASELINE: lambda: baseline(bench, bench.copy(home, warmth)),
        CLEAN: lambda: clean(bench, bench.copy(home, warmth)),
        RETENTION: lambda: clean(bench, bench.copy(home, warmth), *RULES),
        SCAN: scan,
        CUT: cut,
    }
    return in_turn(bench.rounds, contenders)


def run(bench: Bench) -> Table:
    home = bench.usual_home()
    events, sessions = (home.number(f"SELECT count(*) FROM {it}") for it in ("event", "session"))
    table = Table(
        f"Cleaning a database of {size(home.database_bytes)}",
        f"{events:,} events in {sessions:,} sessions. Medians of {bench.rounds} runs in turn, each "
        "on a fresh copy. The baseline is `secure_delete=off`, the same `DELETE`, and `VACUUM`. "
        "`truncate` only gives the freed blocks back, which both have to do.",
        ["Command", "Cache", *COST_COLUMNS, "Speed against `sqlite3`"],
    )
    warmths: list[Warmth] = ["warm", "cold"]
    ours: list[Cost] = []
    for warmth in warmths:
        costs = compare(bench, home, warmth)
        speed = {name: costs[BASELINE].seconds / cost.seconds for name, cost in costs.items()}
        for name, cost in costs.items():
            table.add(name, warmth, *cost.cells(), f"{speed[name]:.1f}x")
        for name, least in {CLEAN: 3, RETENTION: 1.5}.items():
            target = f"{name}, {warmth}, at least {least}x the baseline's speed"
            table.judge(target, f"{speed[name]:.2f}x", speed[name] >= least)
        ours += [costs[CLEAN], costs[RETENTION], costs[SCAN]]
    judge_memory(table, ours)
    return table
