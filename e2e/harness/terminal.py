"""The user's side of a pseudo-terminal."""

import os
import re
from collections.abc import Callable
from select import select

from e2e.harness.waiting import wait_until

CONTROL_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")


class Terminal:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._drawn = b""

    def press(self, keys: str) -> None:
        self._drawn = b""
        os.write(self._descriptor, keys.encode())

    def await_words(self, *words: str) -> None:
        """Looks at what was drawn since the last key. Spaces are often skipped, not drawn."""
        self.wait_until(
            lambda: all(word in self._text() for word in words), f"{words} on the screen"
        )

    def wait_until(self, condition: Callable[[], object], what: str) -> None:
        """Keeps reading meanwhile, because a full terminal blocks the program."""

        def holds() -> object:
            while select([self._descriptor], [], [], 0)[0]:
                self._drawn += os.read(self._descriptor, 65_536)
            return condition()

        try:
            wait_until(holds, what)
        except OSError as error:  # A timeout, or the program has ended.
            raise AssertionError(f"missed {what}: {' '.join(self._text().split())}") from error

    def _text(self) -> str:
        return CONTROL_SEQUENCE.sub("", self._drawn.decode(errors="replace"))
