"""The compose blocks of the README and docs/docker.md as written, with a real OpenCode."""

import fcntl
import json
import os
import re
import shutil
import unittest
from pathlib import Path
from typing import ClassVar

from e2e.agents.opencode.api import api_for
from e2e.agents.opencode.conversations import Conversation
from e2e.agents.opencode.growth import MEGABYTE, add_waste
from e2e.agents.opencode.home import OFFLINE_ENVIRONMENT, Home
from e2e.containers.compose import NAME, WORKSPACE, Project, documented
from e2e.containers.images import build_janitor, build_opencode
from e2e.harness.database import Database
from e2e.harness.sandbox import files_under
from e2e.releases import OPENCODE_1_19, OPENCODE_2_2, Release

(README,) = documented("README.md", "opencode-janitor")
(WHOLE_HOME,) = documented("docs/docker.md", "The official image, with its whole home")
(APART,) = documented("docs/docker.md", "Data and config mounted apart")
(SINGLE_FILE,) = documented("docs/docker.md", "The config as a single file")
DATA_ALONE, SNAPSHOTS_OFF = documented("docs/docker.md", "Without the config")

DOCUMENTED_PORT = 4096
# The classes take turns at that port. This /run is the private engine's own.
PORT_LOCK = Path(f"/run/port-{DOCUMENTED_PORT}.lock")
DATA_IN_HOME = "home/.local/share/opencode"
WASTE_MEGABYTES = 20

NOW_OFF = "snapshots are now off"
STAY_ON = "snapshots stay on"


class Recipes(unittest.TestCase):
    release: ClassVar[Release]
    home: ClassVar[Home]
    overrides: ClassVar[str]

    @classmethod
    def setUpClass(cls) -> None:
        janitor = build_janitor(f"{NAME}-janitor")
        opencode = {
            "image": build_opencode(f"{NAME}-opencode", cls.release, janitor),
            "network_mode": "host",
            "environment": OFFLINE_ENVIRONMENT,
        }
        services = {"janitor": {"image": janitor, "network_mode": "none"}, "opencode": opencode}
        cls.overrides = json.dumps({"services": services})

        cls.home = home = Home(cls.release)
        # The model is set in the project, so the global config is the recipe's alone.
        (home.config_dir / "opencode.json").rename(home.sandbox.project / "opencode.json")
        with home.serving() as api:
            Conversation.begin(api, "Before any janitor").say("The harbour opens at six.")
        add_waste(home, WASTE_MEGABYTES)

    def setUp(self) -> None:
        self.folder = self.home.sandbox.root / self.id()
        shutil.copytree(self.home.sandbox.project, self.folder / "workspace")
        self.project = Project(self.folder)

    def follow(self, *blocks: str, data: str, is_used: bool = True) -> None:
        self.data = self.folder / data
        if is_used:
            shutil.copytree(self.home.data_dir, self.data)
        for text in (*blocks, self.overrides):
            self.project.add(text)
        self.addCleanup(self.project.down)

    def takes_snapshots(self) -> bool:
        """Brings the recipe up, and has OpenCode write a file."""
        before = files_under(self.data / "snapshot")
        with PORT_LOCK.open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                api = self.project.up(api_for(self.release, WORKSPACE, DOCUMENTED_PORT), "opencode")
                Conversation.begin(api, "By the recipe").write("buoys.txt", "red\ngreen\n")
            finally:
                self.project.compose("stop", "--timeout=0", "opencode")
        self.assertTrue((self.folder / "workspace/buoys.txt").exists())
        self.assertTrue((self.data / "opencode.db").exists())
        return bool(files_under(self.data / "snapshot") - before)

    def clean_with(self, line: str) -> str:
        """Runs the janitor's service with one more line, and returns its log."""
        self.project.add(f"services:\n  janitor:\n    {line}")
        self.project.compose("up", "--exit-code-from=janitor", "janitor")
        return self.project.logs("janitor")

    def is_cleaned(self) -> bool:
        return Database(self.data / "opencode.db").size() < WASTE_MEGABYTES * MEGABYTE / 4

    def assert_cleans_and_ends_snapshots(self) -> None:
        self.assertFalse(self.takes_snapshots())
        log = self.project.logs("janitor")
        self.assertTrue(self.is_cleaned(), log)
        self.assertIn(NOW_OFF, log)
        self.assertNotRegex(log, "WARN|ERROR")

    def test_readme_at_the_first_start(self) -> None:
        self.follow(README, data=DATA_IN_HOME, is_used=False)
        self.assertFalse(self.takes_snapshots())

    def test_whole_home(self) -> None:
        self.follow(WHOLE_HOME, data=DATA_IN_HOME)
        self.assert_cleans_and_ends_snapshots()

    def test_data_and_config_apart(self) -> None:
        self.follow(APART, data="data")
        self.assert_cleans_and_ends_snapshots()
        self.assertTrue((self.data / "opencode-janitor").is_dir())

    def test_config_as_a_single_file(self) -> None:
        config = self.folder / "opencode.json"
        config.write_text('{"username": "skipper"}\n')
        self.follow(SINGLE_FILE, data="data")
        self.assert_cleans_and_ends_snapshots()
        self.assertEqual(json.loads(config.read_text())["username"], "skipper")

    def test_data_alone_says_why_snapshots_stay_on(self) -> None:
        """Also the control: in this image, OpenCode does take snapshots."""
        self.follow(DATA_ALONE, data="data")
        self.assertTrue(self.takes_snapshots())
        log = self.project.logs("janitor")
        self.assertTrue(self.is_cleaned(), log)
        self.assertRegex(log, f"(?s){STAY_ON}.*mount")
        self.assertNotIn(NOW_OFF, log)
        self.assertTrue((self.data / "opencode-janitor").is_dir())

    def test_data_alone_with_the_variable(self) -> None:
        self.follow(DATA_ALONE, SNAPSHOTS_OFF, data="data")
        self.assertFalse(self.takes_snapshots())
        log = self.project.logs("janitor")
        self.assertTrue(self.is_cleaned(), log)
        self.assertIn(NOW_OFF, log)
        self.assertNotIn(STAY_ON, log)

    def test_janitor_alone_tells_a_wrong_user_the_line_that_works(self) -> None:
        self.follow(README, data=DATA_IN_HOME)
        # The user has made the folder, and OpenCode has filled it as root.
        os.chown(self.folder / "home", 1000, 1000)
        refused = self.clean_with('user: "1000:1000"')
        self.assertFalse(self.is_cleaned())
        lines = re.findall(r'user: "\d+:\d+"', refused)
        self.assertEqual(lines, ['user: "0:0"'], refused)

        log = self.clean_with(lines[0])

        self.assertTrue(self.is_cleaned(), log)
        self.assertIn(NOW_OFF, refused + log)
        self.assertNotRegex(log, "WARN|ERROR")

    def assert_sees_the_pins(self, recipe: str) -> None:
        self.follow(recipe, data="data")
        log = self.clean_with("environment: [JANITOR_OLDER_THAN=90d]")
        self.assertNotIn("held back", log)
        config = json.loads(self.project.compose("config", "--format=json").stdout)
        for name, service in config["services"].items():
            targets = [volume["target"] for volume in service["volumes"]]
            self.assertIn("/root/.local/state/opencode", targets, name)

    def test_janitor_alone_sees_the_pins_with_data_and_config_apart(self) -> None:
        self.assert_sees_the_pins(APART)

    def test_janitor_alone_sees_the_pins_with_the_config_as_a_file(self) -> None:
        (self.folder / "opencode.json").write_text("{}\n")
        self.assert_sees_the_pins(SINGLE_FILE)

    def test_janitor_alone_sees_the_pins_without_the_config(self) -> None:
        self.assert_sees_the_pins(DATA_ALONE)

    def test_janitor_alone_holds_the_rules_back_without_the_state(self) -> None:
        self.follow(re.sub(r".*\./state:.*\n", "", APART), data="data")
        log = self.clean_with("environment: [JANITOR_OLDER_THAN=90d]")
        self.assertRegex(log, "ERROR.*held back: the pins cannot be seen")
        self.assertNotIn("held back", self.clean_with("environment: [JANITOR_NO_PINS=true]"))

    def test_janitor_alone_fills_an_empty_config_mount(self) -> None:
        self.follow(APART, data="data", is_used=False)
        self.assertIn(NOW_OFF, self.clean_with("read_only: true"))
        self.assertTrue((self.folder / "config/opencode.json").exists())


class Release1_19(Recipes):
    release = OPENCODE_1_19


class Release2_2(Recipes):
    release = OPENCODE_2_2


# The base has no release of its own to run with.
del Recipes
