"""A kill, and then an error, at every step that writes."""

import signal
import unittest
from collections.abc import Callable

from faults import scenarios, trace
from faults.home import Result, assert_same
from faults.options import OPTIONS
from faults.trace import Step
from faults.trials import every, note, try_each


class AtEveryStep:
    scenario: type[scenarios.Scenario]

    def test_killed(self) -> None:
        self.disturb(lambda step: [f"signal=KILL:when={step.number}"], -signal.SIGKILL)

    def test_failing(self) -> None:
        self.disturb(errors_at, 0, 1)

    def steps_of(self, scenario: scenarios.Scenario) -> list[Step]:
        return trace.distinct(scenario.steps)

    def disturb(self, faults_at: Callable[[Step], list[str]], *statuses: int) -> None:
        def trial(fault: tuple[Step, str]) -> bool:
            with scenario.before.copy() as home:
                with scenario.surroundings(home):
                    result: Result | None = trace.disturb(home, scenario.words, *fault)
                if result and result.expect(*statuses).status == 0:
                    with home.copy() as copy:
                        assert_same(scenario.outcome(copy), scenario.goal, "it claimed success")
                scenario.check(home)
                return result is not None

        with self.scenario.set_up() as scenario:
            steps = every(OPTIONS.stride, self.steps_of(scenario))
            faults = [(step, how) for step in steps for how in faults_at(step)]
            struck = try_each(faults, trial)
        note(f"{struck} faults")
        # Work that is cut into slices by the clock does not take the same steps each time.
        assert struck > 0.75 * len(faults), f"only {struck} of {len(faults)} faults struck"


def errors_at(step: Step) -> list[str]:
    """An fsync fails once, and also from there on, as on a dying disk. The others fail once."""
    error = "ENOSPC" if step.call in trace.WRITES else "EIO"
    once = f"error={error}:when={step.number}"
    return [once, f"{once}+"] if step.call in trace.SYNCS else [once]


class Rebuild(AtEveryStep, unittest.TestCase):
    scenario = scenarios.Rebuild


class RebuildWithoutWal(AtEveryStep, unittest.TestCase):
    scenario = scenarios.RebuildWithoutWal


class RebuildInScratchDir(AtEveryStep, unittest.TestCase):
    scenario = scenarios.RebuildInScratchDir

    def steps_of(self, scenario: scenarios.Scenario) -> list[Step]:
        return [step for step in super().steps_of(scenario) if step.path.is_relative_to("scratch")]


class RebuildAsGuest(AtEveryStep, unittest.TestCase):
    scenario = scenarios.RebuildAsGuest


class RebuildOnFullDisk(AtEveryStep, unittest.TestCase):
    scenario = scenarios.RebuildOnFullDisk

    def steps_of(self, scenario: scenarios.Scenario) -> list[Step]:
        """Its batches and holes repeat by the hundred, so these are a few of each kind of call."""
        chosen = []
        for call in ("pwrite64", "fallocate", "ftruncate"):
            steps = [step for step in scenario.steps if step.call == call]
            chosen += [steps[len(steps) // 2], steps[-1]]
        return chosen


class Retention(AtEveryStep, unittest.TestCase):
    scenario = scenarios.Retention


class LiveRetention(AtEveryStep, unittest.TestCase):
    scenario = scenarios.LiveRetention


class LivePunch(AtEveryStep, unittest.TestCase):
    scenario = scenarios.LivePunch


class Block(AtEveryStep, unittest.TestCase):
    scenario = scenarios.Block


class Purge(AtEveryStep, unittest.TestCase):
    scenario = scenarios.Purge


class Expiry(AtEveryStep, unittest.TestCase):
    scenario = scenarios.Expiry


class Rearming(AtEveryStep, unittest.TestCase):
    scenario = scenarios.Rearming


class LogRotation(AtEveryStep, unittest.TestCase):
    scenario = scenarios.LogRotation


class ConfigEdit(AtEveryStep, unittest.TestCase):
    scenario = scenarios.ConfigEdit


class MountedConfigEdit(AtEveryStep, unittest.TestCase):
    scenario = scenarios.MountedConfigEdit


class JournalRotation(AtEveryStep, unittest.TestCase):
    scenario = scenarios.JournalRotation


class Backup(AtEveryStep, unittest.TestCase):
    scenario = scenarios.Backup


class Restore(AtEveryStep, unittest.TestCase):
    scenario = scenarios.Restore


class RestoreBackup(AtEveryStep, unittest.TestCase):
    scenario = scenarios.RestoreBackup


class RestoreBackupOverDamage(AtEveryStep, unittest.TestCase):
    scenario = scenarios.RestoreBackupOverDamage


class Repair(AtEveryStep, unittest.TestCase):
    scenario = scenarios.Repair


class Erase(AtEveryStep, unittest.TestCase):
    scenario = scenarios.Erase
