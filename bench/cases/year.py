"""A year of daily work on each generation of OpenCode, with a daily pass after `init --budget`."""

import json
import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

from bench.homes import Bench
from bench.homes import Home as BenchHome
from bench.measure import BLOCK
from bench.table import Table, size
from bench.workdays import Workday, entries
from e2e.agents.opencode.home import Home
from e2e.harness.model import shared_model
from e2e.releases import OPENCODE_1_3, OPENCODE_1_19, OPENCODE_2_2, Release

RELEASES = (OPENCODE_1_3, OPENCODE_1_19, OPENCODE_2_2)
BUDGET_MEGABYTES = 50


@dataclass(frozen=True)
class Outcome:
    bytes_without: int
    bytes_after_each_pass: list[int]
    days_in_database: int
    days_in_archive: int
    resumed: int
    resumed_unchanged: int
    resumed_without_metadata: int


class Year:
    def __init__(self, bench: Bench, release: Release) -> None:
        self.bench = bench
        self.home = Home(release)
        self.workday = Workday(self.home)
        self.home.sandbox.save("new")
        self.days = range(1, bench.days + 1)
        self.stripped: set[str] = set()
        """The sessions out of which a pass has taken metadata."""

    def janitor(self, command: str, *arguments: str) -> Any:
        home = BenchHome(self.home.sandbox.home)
        return json.loads(
            self.bench.execute(self.bench.janitor(home, command, "--json", *arguments))
        )

    def disk_usage(self) -> int:
        return sum(stat.st_blocks for _, stat in entries(self.home.sandbox.home)) * BLOCK

    def with_daily_passes(self) -> list[int]:
        self.janitor("init", "--budget", f"{BUDGET_MEGABYTES}MB", "--yes")
        sizes = []
        for day in self.days:
            self.workday.let_a_day_pass()
            self.workday.add(day, self.bench.days - day)
            actions = self.janitor("clean")["actions"]
            self.stripped |= {it["target"] for it in actions if it["kind"] == "strip-diffs"}
            sizes.append(self.disk_usage())
        return sizes

    def without_passes(self) -> int:
        """Nothing here depends on an age, so no day has to pass."""
        self.home.sandbox.load("new")
        for day in self.days:
            self.workday.add(day, self.bench.days - day)
        return self.disk_usage()

    def restorable_days(self) -> list[int]:
        archived = self.janitor("sessions", "--archived")["sessions"]
        deleted = [it for it in archived if "delete-session" in it["changes"]]
        return self.workday.whole_days({it["id"] for it in deleted if it["restorable"]})

    def resume(self, sessions: list[str]) -> dict[str, list[Any]]:
        """Opens each session, and returns what one more prompt in it sends to the model."""
        requests = {}
        with self.home.serving() as api:
            for session in sessions:
                if not api.prompts(session):
                    raise AssertionError(f"OpenCode shows no prompt of {session}")
                requests[session] = shared_model().during(partial(api.send, session, "What next?"))
                if not requests[session]:
                    raise AssertionError(f"resuming {session} sent nothing to the model")
        return requests


def simulate(bench: Bench, release: Release) -> Outcome:
    tempfile.tempdir = str(bench.scratch)
    year = Year(bench, release)
    sizes = year.with_daily_passes()
    kept_days, archived_days = year.workday.days_in_database(), year.restorable_days()
    sample = year.workday.sessions_of(kept_days[0]) + year.workday.sessions_of(kept_days[-1])
    after_passes = year.resume(sample)
    bytes_without = year.without_passes()
    untouched = year.resume(sample)
    unchanged = {session for session in sample if after_passes[session] == untouched[session]}
    return Outcome(
        bytes_without=bytes_without,
        bytes_after_each_pass=sizes,
        days_in_database=len(kept_days),
        days_in_archive=len(archived_days),
        resumed=len(sample),
        resumed_unchanged=len(unchanged),
        resumed_without_metadata=len(unchanged & year.stripped),
    )


def run(bench: Bench) -> Table:
    table = Table(
        f"{bench.days} days of work within a budget of {BUDGET_MEGABYTES} MB",
        "Each release records one day: edits of two files with a compaction between them, a "
        "question, a subagent and a long command. Its rows, logs and output are added anew each "
        "day, and `clean` follows with the policy of `init --budget`. The sizes are those of the "
        "whole home on the disk. Then the release resumes the oldest and the newest day that "
        "were kept, and the same sessions in the home without passes.",
        [
            "OpenCode",
            "Without",
            "With, at the end",
            "With, at most",
            "Days in the database",
            "Further days in the archive",
        ],
    )
    # Each year has a process of its own, and so its own model and its own port for OpenCode.
    with ProcessPoolExecutor(len(RELEASES), multiprocessing.get_context("spawn")) as pool:
        outcomes = list(pool.map(partial(simulate, bench), RELEASES))
    for release, outcome in zip(RELEASES, outcomes, strict=True):
        sizes = outcome.bytes_after_each_pass
        table.add(
            release.version,
            *map(size, (outcome.bytes_without, sizes[-1], max(sizes))),
            str(outcome.days_in_database),
            str(outcome.days_in_archive),
        )

    sizes = [count for outcome in outcomes for count in outcome.bytes_after_each_pass]
    within = sum(count <= BUDGET_MEGABYTES * 1e6 for count in sizes)
    table.judge("Within the budget", f"after {within} of {len(sizes)} passes", within == len(sizes))
    resumed = sum(outcome.resumed for outcome in outcomes)
    unchanged = sum(outcome.resumed_unchanged for outcome in outcomes)
    table.judge("Sessions resume unchanged", f"{unchanged} of {resumed}", unchanged == resumed)
    opened = sum(outcome.resumed_without_metadata > 0 for outcome in outcomes)
    table.judge(
        "A session without its metadata opens and resumes",
        f"in {opened} of {len(RELEASES)} releases",
        opened == len(RELEASES),
    )
    return table
