"""What `restore` converts for 2.x resumes as if OpenCode's own import had taken it."""

import json
import re
import unittest
from functools import partial
from typing import Any, ClassVar

from e2e.agents.opencode.conversations import AGENTS_TEXT, USERS_TEXT, Conversation
from e2e.agents.opencode.recording import Recording, Sequel
from e2e.harness.model import shared_model
from e2e.releases import OPENCODE_1_19, OPENCODE_2_2

# Each tells the model in its own words that its tools have changed.
ABOUT_TOOLS = re.compile(
    r"The available tools have changed.*?(?=(\\n)?</|\")|This conversation began in .*?describe\."
)


def normal(requests: Any) -> Any:
    return json.loads(ABOUT_TOOLS.sub("", json.dumps(requests)))


class CarryOver(unittest.TestCase):
    recording: ClassVar[Recording]
    imported: ClassVar[Sequel]
    maxDiff = None

    @classmethod
    def setUpClass(cls) -> None:
        cls.recording = Recording(OPENCODE_1_19)
        cls.recording.reset().release = OPENCODE_2_2
        cls.imported = cls.recording.visit()

    def setUp(self) -> None:
        self.home = self.recording.reset()
        self.janitor = self.home.janitor
        self.sessions = self.recording.sessions

    def upgrade(self) -> None:
        with self.home.serving():
            pass

    def assert_resumes_as_imported(self) -> None:
        self.assertEqual(self.home.database.damage(), [])
        self.assertEqual(self.janitor.json("doctor")["findings"], [])
        sequel = self.recording.visit()
        for scene, requests in self.imported.requests.items():
            self.assertEqual(normal(sequel.requests[scene]), normal(requests), scene)
        self.assertIn(sequel.file_after_undo, (USERS_TEXT, AGENTS_TEXT))
        with self.home.serving() as api:
            self.assertLessEqual(set(self.sessions.values()), api.listed())

    def test_archived_sessions(self) -> None:
        self.janitor.run("delete", "--yes", *self.sessions.values())
        self.upgrade()
        self.assertEqual(self.home.message_counts(), {})

        self.janitor.run("restore", *self.sessions.values())

        self.assert_resumes_as_imported()

    def test_stranded_sessions(self) -> None:
        self.upgrade()
        with self.home.database.transaction() as connection:
            connection.execute("DELETE FROM session_message")
            connection.execute("DELETE FROM session_v2")
        (finding,) = self.janitor.json("doctor")["findings"]
        self.assertEqual(finding["kind"], "only-in-1x-tables")

        self.janitor.run("restore", *self.sessions.values())

        self.assert_resumes_as_imported()

    def test_trimmed_sessions(self) -> None:
        session = self.sessions["compacted"]
        self.upgrade()
        with self.home.serving() as api:
            prompts = api.prompts(session)
        self.recording.reset()
        run = self.janitor.json("clean", "--trim-compacted", "--snapshots", "keep")["run"]
        self.upgrade()
        trimmed = len({*prompts} - {*self.home.database.column("SELECT id FROM session_message")})
        self.assertGreater(trimmed, 0)

        self.janitor.run("restore", "--run", run)

        self.home.sandbox.save("restored")
        self.assert_resumes_as_imported()
        self.home.sandbox.load("restored")
        with self.home.serving() as api:
            self.assertEqual(api.prompts(session), prompts)
            # A fork has what one would have had before the restore.
            self.assertEqual(len(api.prompts(api.fork(session))), len(prompts) - trimmed)
            # Back before the compaction, the model needs what was trimmed.
            Conversation(api, session).undo_from(2)
            sent = shared_model().during(partial(api.send, session, "What next?"))
        self.assertIn("About tides.", json.dumps(sent))
        self.assertNotIn("About moorings.", json.dumps(sent))

    def test_sessions_of_legacy_json(self) -> None:
        storage = self.home.data_dir / "storage"
        for session in self.home.database.column("SELECT id FROM session"):
            exported = json.loads(self.janitor.run("export", session))
            files = {f"session/{exported['info']['projectID']}/{session}": exported["info"]}
            for message in exported["messages"]:
                files[f"message/{session}/{message['info']['id']}"] = message["info"]
                files |= {f"part/{it['messageID']}/{it['id']}": it for it in message["parts"]}
            for name, document in files.items():
                (storage / name).parent.mkdir(parents=True, exist_ok=True)
                (storage / f"{name}.json").write_text(json.dumps(document))
        with self.home.database.transaction() as connection:
            for table in ("part", "message", "session_message", "event", "session"):
                connection.execute(f"DELETE FROM {table}")
        self.home.sandbox.save("legacy")

        self.addCleanup(setattr, self.home, "release", OPENCODE_2_2)
        self.home.release = OPENCODE_1_19
        self.janitor.run("restore", *self.sessions.values())
        # A pending revert does not come along.
        differing = self.recording.visit().differs_from(self.recording.untouched)
        self.assertEqual(differing, ["undone_compaction", "undone_write"])

        self.home.sandbox.load("legacy")
        self.home.release = OPENCODE_2_2
        self.upgrade()
        self.janitor.run("restore", *self.sessions.values())
        self.assert_resumes_as_imported()
