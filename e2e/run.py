"""Runs the tests under one folder, a class at a time on each core."""

import argparse
import io
import os
import re
import sys
import tempfile
import time
import unittest
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass

from e2e.harness.paths import BINARY, REPOSITORY

# What --brief leaves out. Every release is still cleaned, trimmed, purged and resumed.
THOROUGH = re.compile(
    r"""Release1_(3|15)\.test_(live|purge|restore|untouched)
    | Upgraded\.test_(live|purge|untouched)
    | Kilo7_7\.test_(?!trim) | KiloConfig | KiloRedo
    | test_images\.Codex0_1(50|60)
    | test_leftovers\.Claude2_1_150
    | Release1_19\.test_(cleaned_home_upgrades|while_the_file_gets)
    | Release2_2\.test_while_the_file_shrinks
    | Release1_19\.test_three_start
    | Release1_19\.test_(it_stores_the_same|a_turn_that_opencodes_own_sweep)
    | test_an_active_project_keeps
    | test_only_copy\.Release1_19\.test_nor
    | test_undo\.Undo(1_3|Upgraded|Kilo) | test_undo\.\w+\.test_(?!after_a_default|enable)
    | test_redo\.Redo\.test_the_wait_ends
    | test_shared_folder\.(Release1_3|Release2_2\.test_the_)
    | test_repair\.(Repair2_2|Repair1_19\.test_(?!a_sample))
    | test_relocate\.(Relocate1_19|Relocate2_2\.test_(?!a_renamed))
    | test_quit\.(?!Quit2_2\.test_it_quits_after)
    | opencode\.test_leftovers\. | test_event_block\.Upgrades
    | Reading1_19\.test_(?!reading_after) | test_only_copy\.Release1_19\.test_compactions
    | test_resume\.(Claude2_1_150|Codex0_120)\.test_(?!default|trim)
    | test_listed\.(Listed1_19|Listed2_2\.test_(?!moved))
    | test_erase\.Erase\.test_on_(1_19|claude|codex)
    | test_file_copies\. | test_daily_session\.
    | test_elsewhere\.(Release1_19|Release2_2\.test_(?!a_move_from)) | test_api_sessions\.
    | test_(attachments|carry_over|findings|schemas)\.""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Outcome:
    report: str
    passed: int
    failed: int


def tests_in(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for item in suite:
        if isinstance(item, unittest.TestSuite):
            yield from tests_in(item)
        else:
            yield item


def select(folder: str, words: list[str], is_brief: bool) -> list[list[str]]:
    """Test names, grouped by class because a class records its home once."""
    loader = unittest.TestLoader()
    suite = loader.discover(str(REPOSITORY / "e2e" / folder), top_level_dir=str(REPOSITORY))
    if loader.errors:
        sys.exit("\n".join(map(str, loader.errors)))
    classes = defaultdict(list)
    for test in tests_in(suite):
        is_left_out = is_brief and THOROUGH.search(test.id())
        if all(word in test.id() for word in words) and not is_left_out:
            classes[type(test)].append(test.id())
    return list(classes.values())


def run_class(names: list[str]) -> Outcome:
    report = io.StringIO()
    with tempfile.TemporaryDirectory(prefix="janitor-e2e-") as scratch:
        tempfile.tempdir = scratch
        suite = unittest.defaultTestLoader.loadTestsFromNames(names)
        result = unittest.TextTestRunner(report, verbosity=2, descriptions=False).run(suite)
    # Nothing here may be skipped, and a class that cannot be set up fails all of its tests.
    faults = len(result.failures) + len(result.errors) + len(result.skipped)
    passed = max(result.testsRun - faults, 0)
    return Outcome(report.getvalue(), passed, len(names) - passed)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m e2e.run", description=__doc__)
    parser.add_argument("folder", choices=["agents", "containers", "platforms"])
    parser.add_argument("words", nargs="*", help="run only tests whose full name has them all")
    parser.add_argument("--brief", action="store_true", help="leave out the slowest repetitions")
    arguments = parser.parse_args()
    if not BINARY.is_file():
        sys.exit(f"{BINARY} is missing: build the static binary, or set E2E_BINARY")
    classes = select(arguments.folder, arguments.words, arguments.brief)
    if not classes:
        sys.exit(f"no test name has all of: {' '.join(arguments.words)}")

    started = time.monotonic()
    passed = failed = 0
    with ProcessPoolExecutor(len(os.sched_getaffinity(0)), max_tasks_per_child=1) as pool:
        for job in as_completed(pool.submit(run_class, names) for names in classes):
            outcome = job.result()
            print(outcome.report, flush=True)
            passed += outcome.passed
            failed += outcome.failed
    print(f"Finished in {time.monotonic() - started:.0f} s")
    print(f"{arguments.folder}: {passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
