"""`clean` at ten times the size. On request: it needs 22 times the usual size on disk."""

from functools import partial

from bench.homes import Bench, Home, Warmth
from bench.measure import COST_COLUMNS, MEMORY_LIMIT, Cost, in_turn
from bench.pruning import baseline, clean
from bench.table import Table, size

ON_REQUEST = True
WARMTHS: list[Warmth] = ["warm", "cold"]


def compare(bench: Bench, home: Home, rounds: int) -> dict[str, Cost]:
    def on_a_copy(warmth: Warmth) -> Cost:
        copy = bench.copy(home, warmth)
        cost = clean(bench, copy)
        copy.remove()
        return cost

    return in_turn(rounds, {warmth: partial(on_a_copy, warmth) for warmth in WARMTHS})


def run(bench: Bench) -> Table:
    usual = compare(bench, bench.usual_home(), bench.rounds)
    bench.usual_home().remove()
    home = bench.generate("large", 10 * bench.size)
    usual_size, large_size = size(bench.size), size(home.database_bytes)
    large = compare(bench, home, 1)
    home.settle("cold")
    by_sqlite = baseline(bench, home)

    table = Table(
        f"Cleaning a database of {large_size}",
        f"One run each; at {usual_size}, medians of {bench.rounds}. What a warm run reads from "
        "the disk shows how much of the file did not fit into the cache.",
        ["Command", "Database", "Cache", *COST_COLUMNS],
    )
    for warmth in WARMTHS:
        table.add("`clean`", usual_size, warmth, *usual[warmth].cells())
        table.add("`clean`", large_size, warmth, *large[warmth].cells())
        growth = large[warmth].seconds / usual[warmth].seconds
        table.judge(
            f"At most 12x the time at {usual_size}, {warmth}", f"{growth:.1f}x", growth <= 12
        )
    table.add("`sqlite3`", large_size, "cold", *by_sqlite.cells())
    peak = max(cost.peak_bytes for cost in large.values())
    table.judge("At most 64 MB of memory", size(peak), peak <= MEMORY_LIMIT)
    return table
