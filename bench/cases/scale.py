"""`clean` at ten times the size. On request: it needs 22 times the usual size on disk."""

from collections.abc import Callable
from functools import partial

from bench.cases.tenfold import MOST_GROWTH
from bench.homes import Bench, Home
from bench.measure import COST_COLUMNS, Cost, in_turn, judge_memory
from bench.pruning import baseline, clean
from bench.table import Table, duration, size

ON_REQUEST = True
BASELINE, CLEAN = "`sqlite3`", "`clean`"


def compare(bench: Bench, home: Home, rounds: int) -> dict[str, Cost]:
    def on_a_copy(prune: Callable[[Bench, Home], Cost]) -> Cost:
        copy = bench.copy(home, "cold")
        cost = prune(bench, copy)
        copy.remove()
        return cost

    return in_turn(
        rounds, {BASELINE: partial(on_a_copy, baseline), CLEAN: partial(on_a_copy, clean)}
    )


def run(bench: Bench) -> Table:
    usual = compare(bench, bench.usual_home(), bench.rounds)
    bench.usual_home().remove()
    large = compare(bench, bench.generate("large", 10 * bench.size), 1)
    table = Table(
        "Cleaning ten times as much",
        f"Cold cache. Medians of {bench.rounds} runs in turn; at ten times the size, one run each.",
        ["Command", "Database", *COST_COLUMNS, "CPU in the kernel", "Speed against `sqlite3`"],
    )
    for length, costs in {bench.size: usual, 10 * bench.size: large}.items():
        for name, cost in costs.items():
            speed = f"{costs[BASELINE].seconds / cost.seconds:.1f}x"
            table.add(name, size(length), *cost.cells(), duration(cost.kernel_seconds), speed)
    before, after = (costs[BASELINE].seconds / costs[CLEAN].seconds for costs in (usual, large))
    table.judge("The lead does not shrink", f"{before:.2f}x, then {after:.2f}x", after >= before)
    growth = large[CLEAN].cpu_seconds / usual[CLEAN].cpu_seconds
    table.judge(f"At most {MOST_GROWTH}x the CPU time", f"{growth:.1f}x", growth <= MOST_GROWTH)
    judge_memory(table, [usual[CLEAN], large[CLEAN]])
    return table
