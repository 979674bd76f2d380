"""What `scan` and a dry run say would be freed, against what `clean` then frees."""

import json
from typing import Any

from bench.homes import Bench, Home
from bench.table import Table, size

OPTIONS = [
    "--trim-compacted",
    "--max-diff-size 10kB",
    "--subagents-older-than 30d",
    "--older-than 90d",
]
# What an estimate may be off by: this share, or else this many bytes.
SHARE, BYTES = 0.1, 1e6


def estimates_and_gain(bench: Bench, home: Home, flags: str) -> tuple[int, int, int]:
    def ask(command: str, *words: str) -> Any:
        return json.loads(bench.execute(bench.janitor(home, command, "--json", *words)))

    scan, before = ask("scan"), home.database_bytes
    offers = {option["flags"]: option["bytes"] for option in scan["options"]}
    by_scan = offers.get(flags, 0) if flags else scan["reclaimable_bytes"]
    by_dry_run = ask("clean", "--dry-run", *flags.split())["freed_bytes"]
    ask("clean", *flags.split())
    archived = sum(file.stat().st_size for file in home.path.glob("**/archive/*"))
    return by_scan, by_dry_run, before - home.database_bytes - archived


def run(bench: Bench) -> Table:
    home = bench.copy(bench.usual_home(), name="cleaned")
    table = Table(
        "The estimates of `scan` and of a dry run",
        f"Against the real loss in size of a database of {size(home.database_bytes)}, less what "
        "the archive gains. Each option is measured on top of the default `clean`.",
        ["Work", "Freed", "`scan`", "Error", "`--dry-run`", "Error"],
    )
    misses = 0
    for flags in ["", *OPTIONS]:
        *estimates, freed = estimates_and_gain(bench, bench.copy(home) if flags else home, flags)
        cells = [f"`{flags or 'clean'}`", f"{freed / 1e6:,.1f} MB"]
        for estimate in estimates:
            cells += [f"{estimate / 1e6:,.1f} MB", f"{estimate / max(freed, 1) - 1:+.1%}"]
            misses += abs(estimate - freed) > max(SHARE * freed, BYTES)
        table.add(*cells)
    table.judge(f"Every estimate within {SHARE:.0%} or {size(BYTES)}", f"{misses} off", not misses)
    return table
