"""strace sees each step that writes, and can kill the janitor there or make the step fail."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from faults.home import Home, Result, Words

WRITES = {"write", "pwrite64", "writev", "copy_file_range", "sendfile", "fallocate"}
SYNCS = {"fsync", "fdatasync"}
RENAMES = {"rename", "renameat", "renameat2"}
UNLINKS = {"unlink", "unlinkat"}
CALLS = WRITES | SYNCS | RENAMES | UNLINKS | {"ftruncate", "mkdirat"}

LINE = re.compile(r"(\d+) +(\w+)\((.*)")
# A descriptor with its path, that and a name in it, or a whole path.
PATH = re.compile(r'\d+<([^>]*)>(?:, "([^"]+)")?|"(/[^"]*)"')


@dataclass(frozen=True)
class Step:
    call: str
    # Its number among the calls of that name in its thread, which is how strace finds it again.
    number: int
    path: Path
    # What a rename gives the name `path` to.
    source: Path

    def __str__(self) -> str:
        return f"{self.call} #{self.number} on {self.path}"


def strace(log: Path, calls: set[str], *options: str) -> Words:
    # The question mark allows a call that this architecture does not have.
    names = ",".join(f"?{call}" for call in calls)
    # The filter is much faster, but no signal can be injected behind it.
    fast = [] if any("signal=" in option for option in options) else ["--seccomp-bpf"]
    return ["strace", "-f", "-y", "-s0", "-o", log, f"--trace={names}", *fast, *options]


def record(home: Home, words: Words, calls: set[str] = CALLS) -> list[Step]:
    with tempfile.NamedTemporaryFile("r") as log:
        home.janitor(*words, through=strace(Path(log.name), calls)).expect(0)
        return list(parse(log.read(), home))


def parse(log: str, home: Home) -> Iterator[Step]:
    counts: Counter[tuple[str, str]] = Counter()
    for match in filter(None, map(LINE.match, log.splitlines())):
        thread, call, rest = match.groups()
        counts[thread, call] += 1
        paths = [Path(*filter(None, parts)) for parts in PATH.findall(rest)]
        inside = [path.relative_to(home.path) for path in paths if path.is_relative_to(home.path)]
        if inside and " = -1 " not in rest:
            target = inside[0] if call == "sendfile" else inside[-1]
            yield Step(call, counts[thread, call], target, inside[0])


def distinct(steps: list[Step]) -> list[Step]:
    """Of a run of writes to one file, only the first, the middle and the last."""
    runs = (list(run) for _, run in groupby(steps, lambda step: (step.call, step.path)))
    return [run[index] for run in runs for index in sorted({0, len(run) // 2, len(run) - 1})]


def disturb(home: Home, words: Words, step: Step, how: str) -> Result | None:
    """Returns nothing if the run went another way, and never came to the step."""
    with tempfile.NamedTemporaryFile("r") as log:
        through = strace(Path(log.name), {step.call}, f"--inject={step.call}:{how}")
        result = home.janitor(*words, through=through)
        return result if re.search("INJECTED|killed by SIGKILL", log.read()) else None
