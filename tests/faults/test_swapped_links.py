"""A folder is replaced by a link while the janitor walks it."""

import os
import re
import signal
import time
import unittest
from itertools import cycle
from pathlib import Path

from faults import trace
from faults.home import PATIENCE_SECONDS, Home, assert_same, contents, finish, sample
from faults.trials import every, note, try_each

WORDS = ["clean", "--snapshots", "purge", "--skip", "config"]
WALKED = {"log", "tool-output", "snapshot"}


def wait_for_stop(log: Path) -> int:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (stop := re.search(r"(\d+) +--- stopped by SIGSTOP", log.read_text())):
        assert time.monotonic() < deadline, "the janitor never came to the step"
        time.sleep(0.01)
    return int(stop[1])


def swap(folder: Path, home: Home, decoy: Home) -> None:
    """The link leads to a twin, so whatever the janitor means to remove has a namesake there."""
    if folder.is_dir():
        folder.rename(home.path / f"was-{folder.name}")
        folder.symlink_to(decoy.path / folder.relative_to(home.path))


class SwappedLinks(unittest.TestCase):
    def test_nothing_outside_the_home_is_touched(self) -> None:
        def trial(case: tuple[trace.Step, str]) -> bool:
            step, pattern = case
            with original.copy() as home, original.copy() as decoy:
                log = home.path.with_name("trace")
                log.touch()
                stop = f"--inject={step.call}:signal=STOP:when={step.number}"
                process = home.start(WORDS, trace.strace(log, {step.call}, stop))
                janitor = wait_for_stop(log)
                for folder in list(home.data.glob(pattern)):
                    swap(folder, home, decoy)
                os.kill(janitor, signal.SIGCONT)
                finish(process).expect(0, 1)
                assert_same(contents(decoy.path), untouched, "it followed a link")
            return True

        original = sample(2)
        untouched = contents(original.path)
        with original.copy() as home:
            steps = trace.record(home, WORDS, {"getdents64", "unlinkat"})
        steps = [step for step in steps if WALKED & set(step.path.parts)]
        patterns = ["*", "snapshot/*", "snapshot/*/*"]
        cases = list(zip(every(3, steps), cycle(patterns)))
        self.assertGreater(len(cases), 10)
        note(f"{try_each(cases, trial)} swaps")
