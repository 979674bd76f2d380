"""Many trials of one test, on all cores."""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from faults.options import OPTIONS

Case = TypeVar("Case")


def every(stride: int, cases: Sequence[Case]) -> Sequence[Case]:
    """At least one of the cases. Consecutive offsets choose all of them in turn."""
    assert cases, "there is nothing to try"
    return cases[OPTIONS.offset % min(stride, len(cases)) :: stride]


def try_each(cases: Sequence[Case], trial: Callable[[Case], int]) -> int:
    """Each trial counts the faults that struck. Returns their sum, and reports all that failed."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        jobs = [(case, pool.submit(trial, case)) for case in cases]
    failures = [f"{case}: {job.exception()!r}" for case, job in jobs if job.exception()]
    assert not failures, f"{len(failures)} of {len(cases)} trials failed:\n" + "\n".join(failures)
    return sum(job.result() for _, job in jobs)


def note(text: str) -> None:
    """Adds a figure to the test's line of output."""
    print(f"{text}: ", end="", file=sys.stderr, flush=True)
