"""A home on a nearly full disk, in which the real OpenCode goes on taking prompts."""

import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from e2e.agents.opencode.api import Api
from e2e.agents.opencode.conversations import Conversation
from e2e.agents.opencode.growth import MEGABYTE, add_redundant_events
from e2e.agents.opencode.home import Home
from e2e.harness.sandbox import Command

FREE_BYTES = 32 * MEGABYTE


@contextmanager
def serving_on_full_disk(home: Home, megabytes: int, disk: Command) -> Iterator[Api]:
    """The database has never been rebuilt. `disk` is what `mount` needs to make a file system."""
    with home.serving() as api:
        Conversation.begin(api, "Before").discuss("tides", "fog")
    add_redundant_events(home.database, megabytes)
    grown = home.data_dir.rename(home.sandbox.root / "grown")
    home.data_dir.mkdir()
    subprocess.run(["mount", *disk, home.data_dir], check=True)
    try:
        shutil.copytree(grown, home.data_dir, dirs_exist_ok=True)
        shutil.rmtree(grown)
        os.sync()
        with (home.data_dir / "filler").open("wb") as filler:
            os.posix_fallocate(filler.fileno(), 0, free_bytes(home) - FREE_BYTES)
        with home.serving() as api:
            yield api
    finally:
        subprocess.run(["umount", "--lazy", home.data_dir], check=True)


def free_bytes(home: Home) -> int:
    return shutil.disk_usage(home.data_dir).free


def prompt_until(api: Api, is_over: Callable[[], bool]) -> list[float]:
    """The seconds that each prompt took. Fails unless every one is answered and stored."""
    chat, seconds = Conversation.begin(api, "During the pass"), list[float]()
    while not seconds or not is_over():
        started = time.monotonic()
        chat.say(f"Prompt {len(seconds)}.")
        seconds.append(time.monotonic() - started)
    if (stored := len(api.prompts(chat.session))) != len(seconds):
        raise AssertionError(f"{stored} of {len(seconds)} prompts were stored")
    return seconds
