"""SIGKILL at seeded random moments, which also fall between the steps and inside other threads."""

import random
import signal
import time
import unittest
from contextlib import ExitStack

from faults import scenarios
from faults.home import Home, finish
from faults.options import OPTIONS
from faults.scenarios import Scenario
from faults.trials import note, try_each

SCENARIOS: list[type[Scenario]] = [
    scenarios.Everything,
    scenarios.EverythingBeforeACommand,
    scenarios.LivePunch,
    scenarios.LiveRetention,
    scenarios.Restore,
    scenarios.RestoreBackup,
]
MEGABYTES = 10
# The pass that recovers from a kill is killed too.
KILLS_IN_A_ROW = 2


def seconds_for(scenario: Scenario) -> float:
    with scenario.before.copy() as home, scenario.surroundings(home):
        started = time.monotonic()
        home.janitor(*scenario.words).expect(0)
        return time.monotonic() - started


def kill_after(seconds: float, scenario: Scenario, home: Home) -> bool:
    """False if the work was over by then."""
    with scenario.surroundings(home):
        process = home.start(scenario.words)
        time.sleep(seconds)
        process.kill()
        result = finish(process).expect(-signal.SIGKILL, *scenario.statuses_when_repeated)
    return result.status == -signal.SIGKILL


class RandomKills(unittest.TestCase):
    def test_nothing_is_lost(self) -> None:
        def trial(seed: str) -> int:
            dice = random.Random(seed)
            scenario, seconds = dice.choice(timed)
            with scenario.before.copy() as home:
                moments = [dice.uniform(0, seconds) for _ in range(dice.randint(1, KILLS_IN_A_ROW))]
                struck = sum(kill_after(moment, scenario, home) for moment in moments)
                scenario.check(home)
            return struck

        with ExitStack() as stack:
            ready = [stack.enter_context(kind.set_up(MEGABYTES)) for kind in SCENARIOS]
            timed = [(scenario, seconds_for(scenario)) for scenario in ready]
            kills = trials = 0
            while kills < OPTIONS.kills:
                assert trials < 10 * OPTIONS.kills, "the kills keep coming too late"
                more = (OPTIONS.kills - kills) // KILLS_IN_A_ROW + 1
                kills += try_each([f"{OPTIONS.seed}.{trials + n}" for n in range(more)], trial)
                trials += more
        note(f"{kills} kills in {trials} homes")
