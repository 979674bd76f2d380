"""Trimming one large transcript of Claude Code, and one of Codex, against copying it."""

import json
import os
import random
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

from bench.homes import Bench, Home
from bench.measure import COST_COLUMNS, MEMORY_LIMIT, Cost, in_turn
from bench.table import Table, size

# 800 MB beside the usual database of 2 GB.
SHARE_OF_USUAL = 0.4
# The share of the transcript that comes before its last compaction.
COMPACTED = 0.95
SESSION = "0198f000-0000-7000-8000-000000000000"
TIME = "2026-03-01T09:30:00.000Z"
BASELINE, TRIM = "`cp`, `zstd -3`, `sync`", "`clean --trim-compacted`"

Records = Iterator[dict[str, object]]
Text = Callable[[int], str]


def source_text() -> Text:
    """Pieces of real code: Python's own library, which is larger than zstd's window."""
    files = sorted(Path(os.__file__).parent.glob("*.py")) + sorted(
        Path(os.__file__).parent.glob("[a-r]*/*.py")
    )
    corpus = "".join(file.read_text(errors="replace") for file in files)
    chance = random.Random(1)

    def text(typical: int) -> str:
        start = chance.randrange(len(corpus))
        return corpus[start : start + int(chance.expovariate(1 / typical))]

    return text


def claude_records(text: Text, compacts_now: Callable[[], bool]) -> Records:
    ids = (str(uuid.UUID(int=number)) for number in count(1))
    parent = None
    while True:
        call = f"toolu_{next(ids)}"
        use = {"type": "tool_use", "id": call, "name": "Bash", "input": {"command": text(200)}}
        result = {"type": "tool_result", "tool_use_id": call, "content": text(6000)}
        usage = {"input_tokens": 9000, "output_tokens": 200}
        turn: list[dict[str, object]] = [
            {"type": "assistant", "message": {"id": call, "content": [use], "usage": usage}},
            {"type": "user", "message": {"content": [result]}},
        ]
        if compacts_now():
            parent = None
            turn = [
                {"type": "system", "subtype": "compact_boundary"},
                {"type": "user", "isCompactSummary": True, "message": {"content": text(4000)}},
            ]
        for record in turn:
            links = {"parentUuid": parent, "uuid": (parent := next(ids)), "sessionId": SESSION}
            yield {**links, **record, "timestamp": TIME, "cwd": "/work"}
        yield {"type": "last-prompt", "leafUuid": parent, "sessionId": SESSION}


def codex_records(text: Text, compacts_now: Callable[[], bool]) -> Records:
    ordinals = count()

    def line(kind: str, **payload: object) -> dict[str, object]:
        return {"timestamp": TIME, "ordinal": next(ordinals), "type": kind, "payload": payload}

    yield line("session_meta", id=SESSION, cwd="/work", history_mode="paginated")
    while True:
        yield line("event_msg", type="task_started")
        prompt = {"type": "UserMessage", "content": [{"text": text(200)}]}
        yield line("event_msg", type="item_completed", item=prompt)
        for _ in range(10):
            output = text(6000)
            execution = {"type": "CommandExecution", "aggregated_output": output}
            yield line("response_item", type="function_call", arguments=text(200))
            yield line("event_msg", type="item_completed", item=execution)
            yield line("response_item", type="function_call_output", output=output)
            yield line("event_msg", type="token_count", info=None)
        if compacts_now():
            yield line("compacted", message=text(4000), replacement_history=[])


AGENTS = {
    "claude": (f".claude/projects/-work/{SESSION}.jsonl", claude_records),
    "codex": (f".codex/sessions/rollout-2026-03-01T09-30-00-{SESSION}.jsonl", codex_records),
}


def generate(path: Path, agent: str, length: float) -> None:
    with path.open("wb") as file:
        marks = [length * COMPACTED, length * COMPACTED / 2]

        def compacts_now() -> bool:
            return bool(marks and file.tell() > marks[-1] and marks.pop())

        for record in AGENTS[agent][1](source_text(), compacts_now):
            file.write(json.dumps(record, separators=(",", ":")).encode() + b"\n")
            if file.tell() >= length:
                break
        os.fsync(file.fileno())


def compare(bench: Bench, agent: str, length: float) -> dict[str, Cost]:
    home, original = Home(bench.scratch / "transcript"), bench.scratch / "originals/one.jsonl"
    original.parent.mkdir(exist_ok=True)
    generate(original, agent, length)
    transcript = home.path / AGENTS[agent][0]

    def fresh_home() -> None:
        shutil.rmtree(home.path, ignore_errors=True)
        transcript.parent.mkdir(parents=True)
        shutil.copyfile(original, transcript)
        quiet_since = time.time() - 2 * 86_400
        os.utime(transcript, (quiet_since, quiet_since))
        bench.execute(["sync", transcript])

    def baseline() -> Cost:
        fresh_home()
        script = 'cp "$0" "$0.copy" && zstd -3 -q --single-thread "$0" && sync "$0.copy" "$0.zst"'
        return bench.measure(["sh", "-c", script, transcript])

    def trim() -> Cost:
        fresh_home()
        cost = bench.measure(bench.janitor(home, "clean", "--agent", agent, "--trim-compacted"))
        if transcript.stat().st_size > length / 5:
            raise RuntimeError(f"{transcript} was not trimmed")
        return cost

    return in_turn(bench.rounds, {BASELINE: baseline, TRIM: trim})


def run(bench: Bench) -> Table:
    length = bench.size * SHARE_OF_USUAL
    table = Table(
        f"Trimming a transcript of {size(length)}",
        f"{COMPACTED:.0%} of it comes before the last compaction. Medians of {bench.rounds} runs "
        "in turn, each on a fresh copy in the page cache.",
        ["Agent", "Command", *COST_COLUMNS],
    )
    for agent in AGENTS:
        costs = compare(bench, agent, length)
        for name, cost in costs.items():
            table.add(agent, name, *cost.cells())
        ratio, peak = costs[TRIM].seconds / costs[BASELINE].seconds, costs[TRIM].peak_bytes
        table.judge(f"{agent}, at most twice the baseline's time", f"{ratio:.2f}x", ratio <= 2)
        table.judge(f"{agent}, at most 64 MB of memory", size(peak), peak <= MEMORY_LIMIT)
    return table
