"""Peak memory with one huge row that stays, and with one that goes."""

import json

from bench.homes import Bench, Home
from bench.measure import COST_COLUMNS, judge_memory
from bench.pruning import REDUNDANT, clean
from bench.table import Table, size

PROMPT = "SELECT min(rowid) FROM message WHERE json_extract(data, '$.role') = 'user'"
EVENT = f"SELECT max(rowid) FROM event WHERE {REDUNDANT}"


def with_huge_row(bench: Bench, original: Home, table: str, row: str, length: int) -> Home:
    home = bench.copy(original)
    diffs = [{"file": "bundle.js", "patch": "+x" * (length // 2)}]
    data = json.dumps({"role": "user", "summary": {"diffs": diffs}})
    with home.connect() as connection:
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute(f"UPDATE {table} SET data = ? WHERE rowid = ({row})", [data])
        connection.execute("PRAGMA journal_mode = WAL")
    home.settle("warm")
    return home


def run(bench: Bench) -> Table:
    length = bench.size // 5
    original = bench.generate("original", bench.size / 10)
    table = Table(
        f"One row of {size(length)}",
        f"`clean`, once each, with that row added to a database of {size(bench.size / 10)}.",
        ["The row is", *COST_COLUMNS],
    )
    costs = {"absent": clean(bench, bench.copy(original))}
    for fate, name, row in [
        ("a message that stays", "message", PROMPT),
        ("an event that goes", "event", EVENT),
    ]:
        costs[fate] = clean(bench, with_huge_row(bench, original, name, row, length))
    for fate, cost in costs.items():
        table.add(fate, *cost.cells())
    judge_memory(table, costs.values())
    return table
