"""Each service of docker-compose.example.yml, with a real OpenCode."""

import json
import shutil
import unittest
from typing import ClassVar

from e2e.agents.opencode.api import Api
from e2e.agents.opencode.conversations import Conversation
from e2e.agents.opencode.growth import MEGABYTE, add_backlog, add_waste
from e2e.containers.deployment import Deployment
from e2e.containers.docker import docker, inspect
from e2e.harness.janitor import AGENT_IS_RUNNING
from e2e.harness.model import shared_model
from e2e.harness.waiting import wait_until
from e2e.releases import OPENCODE_1_19, OPENCODE_2_2, Release

FIRST_PROMPT = "The harbour opens at six."
WASTE_MEGABYTES = 80
BACKLOG_MEGABYTES = 300
LIVE_ROUNDS_AT_LEAST = 5


class Example(unittest.TestCase):
    release: ClassVar[Release]
    deployment: ClassVar[Deployment]
    session: ClassVar[str]

    @classmethod
    def setUpClass(cls) -> None:
        cls.deployment = deployment = Deployment(cls.release)
        cls.addClassCleanup(deployment.down)
        deployment.home.sandbox.save("new")
        chat = Conversation.begin(deployment.serve("opencode", "--no-deps"), "Before any janitor")
        chat.say(FIRST_PROMPT)
        chat.write("piers.txt", "north\nsouth\n")
        cls.session = chat.session
        deployment.down()
        add_waste(deployment.home, WASTE_MEGABYTES)
        deployment.hand_over()
        deployment.home.sandbox.save("wasteful")

    def setUp(self) -> None:
        self.home = self.deployment.home
        self.home.sandbox.load("wasteful")

    def tearDown(self) -> None:
        self.deployment.down()
        self.assertEqual(self.deployment.files_of_others(), [])
        self.assertEqual(self.home.database.damage(), [])

    def assert_remembers(self, api: Api, session: str, prompts: list[str]) -> None:
        (request,) = shared_model().during(lambda: api.send(session, "What did I say?"))
        sent = json.dumps(request["messages"])
        self.assertEqual([prompt for prompt in prompts if prompt not in sent], [])

    def assert_serves_a_cleaned_home(self, api: Api) -> None:
        self.assertLess(self.home.database.size(), WASTE_MEGABYTES * MEGABYTE / 10)
        self.assert_remembers(api, self.session, [FIRST_PROMPT])
        stored = self.home.snapshot_files()
        self.assertTrue(stored, "OpenCode took no snapshot even before the cleaning")
        Conversation(api, self.session).write("buoys.txt", "red\ngreen\n")
        self.assertEqual(self.home.snapshot_files(), stored)

    def assert_confined(self, service: str) -> None:
        container = inspect(self.deployment.container(service))
        self.assertEqual(container["HostConfig"]["NetworkMode"], "none")
        self.assertTrue(container["HostConfig"]["ReadonlyRootfs"])
        self.assertEqual([at["Destination"] for at in container["Mounts"]], ["/home/opencode"])
        self.assertNotIn("HOME", [entry.split("=")[0] for entry in container["Config"]["Env"]])

    def stop_within_two_seconds(self, service: str) -> int:
        docker("stop", "-t", "2", self.deployment.container(service))
        status: int = self.deployment.state(service)["ExitCode"]
        self.assertNotEqual(status, 128 + 9, f"{service} had to be killed")
        return status

    def test_hook_as_command(self) -> None:
        self.assert_serves_a_cleaned_home(self.deployment.serve("opencode-hooked"))
        self.stop_within_two_seconds("opencode-hooked")

    def test_hook_as_init_service(self) -> None:
        self.assert_serves_a_cleaned_home(self.deployment.serve("opencode"))
        self.assert_confined("janitor-init")

    def test_init_service_and_sidecar_started_together(self) -> None:
        api = self.deployment.serve("opencode", "janitor-sidecar")
        self.assert_serves_a_cleaned_home(api)

    def test_first_start_on_an_empty_volume(self) -> None:
        self.home.sandbox.load("new")
        (self.home.config_dir / "opencode.json").rename(self.home.sandbox.project / "opencode.json")
        shutil.rmtree(self.home.config_dir.parent)
        self.assertEqual(list(self.home.sandbox.home.iterdir()), [])

        api = self.deployment.serve("opencode")

        Conversation.begin(api, "The first ever").write("buoys.txt", "red\ngreen\n")
        self.assertEqual(self.home.snapshot_files(), set())

    def test_one_off_waits_for_opencode_to_be_stopped(self) -> None:
        self.deployment.serve("opencode", "--no-deps")
        size = self.home.database.size()
        scan = json.loads(self.deployment.one_off("scan", "--json"))
        self.assertGreater(scan["reclaimable_bytes"], size * 0.9)
        self.deployment.one_off(status=AGENT_IS_RUNNING)
        self.assertGreaterEqual(self.home.database.size(), size)

        self.deployment.down()
        self.deployment.one_off()

        self.assert_serves_a_cleaned_home(self.deployment.serve("opencode", "--no-deps"))

    def test_one_off_as_root_leaves_everything_to_the_owner(self) -> None:
        as_root = ("run", "--rm", "--network=none", f"--volume={self.home.sandbox.home}:/mounted")
        for command in (["clean"], ["delete", "--yes", self.session], ["restore", self.session]):
            docker(*as_root, self.deployment.janitor_image, *command, "--home=/mounted")
            self.assertEqual(self.deployment.files_of_others(), [], command)
        self.assert_serves_a_cleaned_home(self.deployment.serve("opencode"))

    def test_sidecar_shrinks_the_file_under_live_conversations(self) -> None:
        self.deployment.one_off()
        add_backlog(self.home, BACKLOG_MEGABYTES)
        api = self.deployment.serve("opencode", "--no-deps")
        said = {self.session: [FIRST_PROMPT], api.new_session("Beside the sidecar"): []}
        self.assert_remembers(api, self.session, said[self.session])
        self.assertGreater(self.home.database.size(), BACKLOG_MEGABYTES * MEGABYTE)

        def talk_until_shrunk() -> bool:
            for session, prompts in said.items():
                prompts.append(f"Crossing number {len(prompts)}.")
                api.send(session, prompts[-1])
            shrunk = self.home.database.size() < BACKLOG_MEGABYTES * MEGABYTE / 10
            return shrunk and len(said[self.session]) > LIVE_ROUNDS_AT_LEAST

        self.deployment.compose("up", "--detach", "janitor-sidecar")
        wait_until(talk_until_shrunk, "the sidecar to shrink the file", seconds=400)
        wait_until(
            lambda: self.deployment.state("janitor-sidecar")["Health"]["Status"] == "healthy",
            "the healthcheck to pass",
        )
        self.assert_confined("janitor-sidecar")
        self.assertEqual(inspect(self.deployment.container("janitor-sidecar"))["RestartCount"], 0)
        self.assertEqual(self.stop_within_two_seconds("janitor-sidecar"), 0)

        # A new process has only the file to remember from.
        self.deployment.down()
        api = self.deployment.serve("opencode", "--no-deps")
        for session, prompts in said.items():
            self.assert_remembers(api, session, prompts)

    def test_sidecar_stops_in_the_middle_of_a_pass(self) -> None:
        add_backlog(self.home, BACKLOG_MEGABYTES)
        self.deployment.serve("opencode", "--no-deps")
        wal = self.home.database.path.with_suffix(".db-wal")
        idle = wal.stat().st_size

        self.deployment.compose("up", "--detach", "janitor-sidecar")
        wait_until(lambda: wal.stat().st_size != idle, "the sidecar's first write")

        self.assertEqual(self.stop_within_two_seconds("janitor-sidecar"), 0)


class Release1_19(Example):
    release = OPENCODE_1_19


class Release2_2(Example):
    release = OPENCODE_2_2


# The base has no release of its own to run with.
del Example
