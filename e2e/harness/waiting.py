"""Waits for what other processes do."""

import time
from collections.abc import Callable

# Only a hang reaches this, even on a busy machine.
PATIENCE_SECONDS = 120


def wait_until(
    condition: Callable[[], object], what: str, seconds: float = PATIENCE_SECONDS
) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.05)
