"""What `scan` says would be freed, against what `clean` then frees."""

import json

from bench.homes import Bench
from bench.table import Table, size

OPTIONS = ["--trim-compacted", "--subagents-older-than 30d", "--older-than 90d"]


def run(bench: Bench) -> Table:
    home = bench.copy(bench.usual_home(), name="cleaned")
    scan = json.loads(bench.execute(bench.janitor(home, "scan", "--json")))
    before = home.database_bytes
    bench.execute(bench.janitor(home, "clean"))
    figures = {"clean": (scan["reclaimable_bytes"], before - home.database_bytes)}

    estimates = {option["flags"]: option["bytes"] for option in scan["options"]}
    for option in OPTIONS:
        copy = bench.copy(home)
        bench.execute(bench.janitor(copy, "clean", *option.split()))
        archived = sum(volume.stat().st_size for volume in copy.path.rglob("*.zst"))
        figures[option] = (estimates[option], home.database_bytes - copy.database_bytes - archived)

    table = Table(
        "The estimates of `scan`",
        f"Against the real loss in size of a database of {size(before)}, less what the archive "
        "gains. Each option is measured on top of the default `clean`.",
        ["Work", "Estimate", "Freed", "Error"],
    )
    errors = {name: estimate / max(freed, 1) - 1 for name, (estimate, freed) in figures.items()}
    for name, (estimate, freed) in figures.items():
        cells = (f"{count / 1e6:,.1f} MB" for count in (estimate, freed))
        table.add(f"`{name}`", *cells, f"{errors[name]:+.1%}")
    worst = max(map(abs, errors.values()))
    table.judge("Every estimate within 10%", f"{worst:.1%} at worst", worst <= 0.1)
    return table
