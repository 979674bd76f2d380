"""A live pass on a full disk, while the real OpenCode takes prompts. Needs root."""

import sqlite3
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from bench.homes import Bench
from bench.table import Table, duration, size
from bench.writes import LONGEST_WAIT, PAUSE, Writes
from e2e.agents.opencode.full_disk import FREE_BYTES, free_bytes, prompt_until, serving_on_full_disk
from e2e.agents.opencode.growth import MEGABYTE
from e2e.agents.opencode.home import Home
from e2e.releases import OPENCODE_1_19

ON_REQUEST = True


def run(bench: Bench) -> Table:
    home, image, writes = Home(OPENCODE_1_19), bench.scratch / "disk.img", Writes()
    bench.execute(["/sbin/mkfs.ext4", "-qm0", "-b4096", image, f"{bench.size // 700}k"])
    with (
        serving_on_full_disk(home, bench.size // MEGABYTE, ["--options=loop", image]) as api,
        closing(sqlite3.connect(home.database.path, isolation_level=None)) as connection,
        ThreadPoolExecutor() as pool,
    ):
        connection.executescript("PRAGMA busy_timeout = 5000; PRAGMA synchronous = NORMAL")
        length, free = home.database.size(), free_bytes(home)
        words = ("clean", "--live", "--only=database", f"--home={home.sandbox.home}")
        cleaning = pool.submit(bench.measure, [bench.binary, *words])
        prompting = pool.submit(prompt_until, api, cleaning.done)
        while not prompting.done():
            writes.add_one(connection)
            time.sleep(PAUSE)
        prompts, share = prompting.result(), (free_bytes(home) - free) / length
        if (damage := connection.execute("PRAGMA integrity_check").fetchone()[0]) != "ok":
            sys.exit(f"the database is damaged: {damage}")
    image.unlink()

    table = Table(
        f"`clean --live` on a disk with {size(FREE_BYTES)} free",
        f"A database of {size(length)} that was never rebuilt, on ext4 in a loop device. OpenCode "
        f"{OPENCODE_1_19.version} takes one prompt after another, and a second writer commits a "
        f"row every {duration(PAUSE)}. A prompt that fails ends the benchmark.",
        ["Pass", "Given back", "Prompts", "Median prompt", "Writes", "Longest wait for the lock"],
    )
    longest, seconds = max(writes.waits), cleaning.result().seconds
    of_prompts = [str(len(prompts)), duration(statistics.median(prompts))]
    table.add(
        duration(seconds), f"{share:.1%}", *of_prompts, f"{len(writes.waits):,}", duration(longest)
    )
    table.judge("90% of the space comes back", f"{share:.1%}", share >= 0.9)
    table.judge(
        f"No write waits {duration(LONGEST_WAIT)}", duration(longest), longest < LONGEST_WAIT
    )
    return table
