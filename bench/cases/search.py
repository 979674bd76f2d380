"""Searching a large export against parsing it, and a whole home against LIKE."""

import json
import sys
from functools import partial
from pathlib import Path

from bench.homes import Bench, Home
from bench.measure import COST_COLUMNS, Command, in_turn, judge_memory
from bench.table import Table, size

SUBJECT = "Tax Rounding"
COMMON = "a word in most messages"
ARCHIVING = ["--trim-compacted", "--older-than", "90d"]
# Both are absent from the keys and escapes of JSON, so LIKE finds the same messages.
PHRASES = {"a phrase of one subject": SUBJECT, "a phrase that is nowhere": "sunken galleon"}
LIKE = "SELECT count(DISTINCT message_id) FROM part WHERE data LIKE '%{}%'"
LOAD = "import json, sys; json.load(open(sys.argv[1], encoding='utf-8'))"


def write_export(home: Home, file: Path, length: int) -> None:
    """The home's messages as one session, round and round, laid out as OpenCode exports them."""
    with home.connect() as connection, file.open("w", encoding="utf-8") as out:
        out.write('{\n  "info": {"id": "ses_large", "title": "Large"},\n  "messages": [')
        written, separator = 0, ""
        while written < length:
            rows = "SELECT id, session_id, data FROM message ORDER BY session_id, time_created, id"
            for message, session, data in connection.execute(rows):
                parts = connection.execute(
                    "SELECT id, data FROM part WHERE message_id = ? ORDER BY id", [message]
                )
                ids = {"sessionID": session, "messageID": message}
                whole = {
                    "info": {**json.loads(data), "id": message, "sessionID": session},
                    "parts": [{**json.loads(part), "id": key, **ids} for key, part in parts],
                }
                text = "\n" + json.dumps(whole, indent=2, ensure_ascii=False)
                written += out.write(separator + text.replace("\n", "\n    "))
                separator = ","
                if written >= length:
                    break
        out.write("\n  ]\n}\n")


def total(bench: Bench, search: Command) -> int:
    return int(json.loads(bench.execute([*search, "--json"]))["total"])


def in_an_export(bench: Bench, home: Home) -> Table:
    file = home.path / "export.json"
    write_export(home, file, bench.size // 10)
    table = Table(
        f"Searching an export of {size(file.stat().st_size)}",
        f"Against Python's `json.load` of the file. Medians of {bench.rounds}, warm cache.",
        ["Work", "Hits", *COST_COLUMNS],
    )
    search = partial(bench.janitor, home, "search", "--in", file)
    searches = {name: search(phrase) for name, phrase in PHRASES.items()}
    searches["a regular expression"] = search("--regex", r"tax\s+round\w+")
    load: Command = [sys.executable, "-c", LOAD, file]
    commands = {"`json.load`": load, **searches}
    costs = in_turn(bench.rounds, {n: partial(bench.measure, c) for n, c in commands.items()})
    for name, cost in costs.items():
        hits = f"{total(bench, searches[name]):,}" if name in searches else ""
        table.add(name, hits, *cost.cells())
    ratio = costs["`json.load`"].seconds / max(costs[name].seconds for name in PHRASES)
    table.judge("A phrase at least 4 times as fast", f"{ratio:.1f} times at worst", ratio >= 4)
    judge_memory(table, (costs[name] for name in searches))
    return table


def in_a_home(bench: Bench, home: Home) -> Table:
    table = Table(
        f"Searching every session of a cleaned home of {size(bench.size)}",
        f"{size(home.database_bytes)} stay. `sqlite3` counts the messages with a part `LIKE` the "
        "text; `search` also places each hit against its session's last compaction. In the last "
        f"row it searches a copy after `clean {' '.join(ARCHIVING)}`, archive included. "
        f"Medians of {bench.rounds}, warm cache.",
        ["For", "With", "Hits", *COST_COLUMNS],
    )
    archived = bench.copy(home, name="archived")
    bench.execute(bench.janitor(archived, "clean", *ARCHIVING))
    cases = [(name, home, phrase) for name, phrase in PHRASES.items()]
    cases += [(COMMON, home, "the"), ("a phrase, archived", archived, SUBJECT)]
    ratios, searches = {}, []
    for name, searched, text in cases:
        ours = bench.janitor(searched, "search", text)
        like: Command = ["sqlite3", home.database, LIKE.format(text)]
        hits = {"`sqlite3`": int(bench.execute(like)), "`search`": total(bench, ours)}
        if text in PHRASES.values() and len(set(hits.values())) > 1:
            sys.exit(f"the hits for {text} differ: {hits}")
        commands = {"`sqlite3`": like, "`search`": ours}
        costs = in_turn(bench.rounds, {n: partial(bench.measure, c) for n, c in commands.items()})
        for tool, cost in costs.items():
            table.add(name, tool, f"{hits[tool]:,}", *cost.cells())
        ratios[name] = costs["`search`"].seconds / costs["`sqlite3`"].seconds
        searches.append(costs["`search`"])
    for name, ratio in ratios.items():
        # LIKE stops at its first match in each text, which for a common word comes at once.
        most = 2 if name == COMMON else 1
        table.judge(
            f"At most {most}x the time of `LIKE` for {name}", f"{ratio:.2f}x", ratio <= most
        )
    judge_memory(table, searches)
    return table


def run(bench: Bench) -> str:
    home = bench.copy(bench.usual_home())
    bench.execute(bench.janitor(home, "clean"))
    home.settle("warm")
    return f"{in_an_export(bench, home)}\n\n{in_a_home(bench, home)}"
