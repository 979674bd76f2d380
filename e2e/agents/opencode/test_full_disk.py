"""A live pass gives a full disk its space back, with no restart of OpenCode."""

import unittest
from concurrent.futures import ThreadPoolExecutor

from e2e.agents.opencode.full_disk import free_bytes, prompt_until, serving_on_full_disk
from e2e.agents.opencode.growth import MEGABYTE
from e2e.agents.opencode.home import Home
from e2e.releases import OPENCODE_1_19

MEGABYTES = 200


class FullDisk(unittest.TestCase):
    def test_nine_tenths_come_back_and_no_prompt_fails(self) -> None:
        home = Home(OPENCODE_1_19)
        disk = ["--types=tmpfs", f"--options=size={2 * MEGABYTES * MEGABYTE}", "tmpfs"]
        with serving_on_full_disk(home, MEGABYTES, disk) as api, ThreadPoolExecutor() as pool:
            length, free = home.database.size(), free_bytes(home)

            cleaning = pool.submit(home.janitor.json, "clean", "--live", "--only", "database")
            prompt_until(api, cleaning.done)

            self.assertIn("`ls` shows the old length", str(cleaning.result()["notices"]))
            self.assertGreater(free_bytes(home) - free, 0.9 * length)
            # New rows go into the holes.
            prompt_until(api, lambda: True)
            self.assertEqual(home.database.damage(), [])
