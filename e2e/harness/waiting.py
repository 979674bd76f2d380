"""Waits for what other processes do."""

import time
from collections.abc import Callable

# Only a hang reaches this, even on a busy machine.
PATIENCE_SECONDS = 120


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {PATIENCE_SECONDS} s for {what}")
        time.sleep(0.05)
