"""What one command costs."""

import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

from bench.table import Table, duration, size

Command = Sequence[str | Path]

BLOCK = 512
MEMORY_LIMIT = 64e6
COST_COLUMNS = ["Time", "CPU", "Read from disk", "Written", "Peak memory"]


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    bytes_read: float
    bytes_written: float
    peak_bytes: float
    kernel_seconds: float

    def cells(self) -> list[str]:
        sizes = (self.bytes_read, self.bytes_written, self.peak_bytes)
        return [duration(self.seconds), duration(self.cpu_seconds), *map(size, sizes)]


def judge_memory(table: Table, costs: Iterable[Cost]) -> None:
    """The goal is the same for every row that measures the janitor."""
    peak = max(cost.peak_bytes for cost in costs)
    target = f"At most {size(MEMORY_LIMIT)} of memory on every row"
    table.judge(target, f"{size(peak)} at worst", peak <= MEMORY_LIMIT)


def environment(scratch: Path) -> dict[str, str]:
    """Nothing of the user's, so that no command can find the real home."""
    return {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": str(scratch), "TMPDIR": str(scratch)}


def execute(command: Command, scratch: Path) -> bytes:
    """Returns its output. A command that fails ends the benchmark."""
    done = subprocess.run(command, env=environment(scratch), capture_output=True, check=False)
    if done.returncode != 0:
        words = " ".join(map(str, command))
        sys.exit(f"{words} exited with {done.returncode}:\n{done.stderr.decode()}")
    return done.stdout


def measure(command: Command, scratch: Path) -> Cost:
    # GNU time starts it, because a child of Python would inherit Python's peak memory.
    report = scratch / "usage"
    started, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    execute(["time", "--format=%I %O %M", f"--output={report}", *command], scratch)
    seconds, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    user, kernel = after.ru_utime - before.ru_utime, after.ru_stime - before.ru_stime
    blocks_in, blocks_out, peak_kib = map(float, report.read_text().split())
    return Cost(
        seconds, user + kernel, blocks_in * BLOCK, blocks_out * BLOCK, peak_kib * 1024, kernel
    )


def in_turn(rounds: int, contenders: Mapping[str, Callable[[], Cost]]) -> dict[str, Cost]:
    """The medians of each. Taking turns spreads a slow spell of the machine over all of them."""
    results = [{name: run() for name, run in contenders.items()} for _ in range(rounds)]
    return {name: median([result[name] for result in results]) for name in contenders}


def median(costs: Sequence[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*map(astuple, costs), strict=True)))
