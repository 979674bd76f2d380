"""Compressing a Codex rollout whose compactions repeat its images, against plain zstd."""

import base64
import json
import os
import random
import shutil
import time
from pathlib import Path

from bench.cases.transcript import AGENTS, SESSION, TIME
from bench.homes import Bench, Home
from bench.measure import Cost, in_turn, judge_memory
from bench.table import Table, size

IMAGE_BYTES = 2_400_000
# Images, and the compactions that repeat them all. The second needs the widest window.
SHAPES = ((1, 12), (30, 4))
BASELINE, CLEAN, SEARCH = "`zstd -3`", "`clean`", "`search` afterwards"


def generate(path: Path, images: int, compactions: int) -> None:
    noise = random.Random(images)
    urls = [base64.b64encode(noise.randbytes(IMAGE_BYTES)).decode() for _ in range(images)]
    history = [{"type": "input_image", "image_url": url} for url in urls]
    head = {"id": SESSION, "cwd": "/work", "cli_version": "0.177.3"}
    compaction = ("compacted", {"message": "A summary", "replacement_history": history})
    with path.open("w") as file:
        for kind, payload in [("session_meta", head), *[compaction] * compactions]:
            print(json.dumps({"timestamp": TIME, "type": kind, "payload": payload}), file=file)
    cold_since = time.time() - 10 * 86_400
    os.utime(path, (cold_since, cold_since))


def compare(bench: Bench, table: Table, images: int, compactions: int) -> list[Cost]:
    """Adds the rows of one shape to the table, and returns the costs of the janitor's."""
    home, original = Home(bench.scratch / "images"), bench.scratch / "originals/one.jsonl"
    original.parent.mkdir(exist_ok=True)
    generate(original, images, compactions)
    rollout, results = home.path / AGENTS["codex"][0], {}

    def compress(name: str) -> Cost:
        shutil.rmtree(home.path, ignore_errors=True)
        rollout.parent.mkdir(parents=True)
        shutil.copy2(original, rollout)
        bench.execute(["sync", rollout])
        if name == BASELINE:
            cost = bench.measure(["zstd", "-3", "-q", "--single-thread", rollout])
        else:
            cost = bench.measure(bench.janitor(home, "clean", "--agent", "codex"))
        results[name] = size(rollout.with_suffix(".jsonl.zst").stat().st_size)
        return cost

    commands = {
        BASELINE: lambda: compress(BASELINE),
        CLEAN: lambda: compress(CLEAN),
        SEARCH: lambda: bench.measure(bench.janitor(home, "search", "summary", "--agent", "codex")),
    }
    shape = f"{size(original.stat().st_size)}: {compactions} times {images}"
    costs = in_turn(bench.rounds, commands)
    for name, cost in costs.items():
        table.add(shape, name, results.get(name, ""), cost.cells()[0], size(cost.peak_bytes))
    return [costs[CLEAN], costs[SEARCH]]


def run(bench: Bench) -> Table:
    table = Table(
        "Compressing a rollout that repeats its images",
        f"Each image has {IMAGE_BYTES / 1e6} MB. Medians of {bench.rounds} runs in turn, each on a "
        "fresh copy. `clean` also syncs the result and reads it back.",
        ["Rollout", "Command", "Result", "Time", "Peak memory"],
    )
    ours = []
    for images, compactions in SHAPES:
        ours += compare(bench, table, images, compactions)
    judge_memory(table, ours)
    return table
