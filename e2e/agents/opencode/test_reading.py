"""The janitor reads what the real OpenCode wrote, and the real OpenCode imports what it writes."""

import json
import unittest
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from e2e.agents.opencode.api import PORT
from e2e.agents.opencode.conversations import GREY_DOT, Conversation
from e2e.agents.opencode.home import OFFLINE_ENVIRONMENT, Home
from e2e.agents.opencode.recording import Recording
from e2e.harness.model import shared_model
from e2e.releases import OPENCODE_1_19, OPENCODE_2_2, Release

SCENES = ("spilled_output", "rewritten_file", "compacted", "refused_compaction", "undone_write")
# OpenCode does not always keep the same stretch of a long output, so one query fits any stretch.
QUERIES = ("MIND THE", "north pier", "0\nticket", "06:30\nnight boat 4", "'ticket %g'")


def transfer(home: Home, verb: str, argument: str | Path, status: int = 0) -> Path:
    """OpenCode's own `export` or `import`. Returns its output, which a pipe could cut off."""
    server = ["--server", f"http://127.0.0.1:{PORT}"]
    words = [verb] if home.release.number < (2,) else ["session", verb, *server]
    output = home.sandbox.root / f"{verb}-{Path(argument).name}.json"
    command = ["sh", "-c", '"$@" > "$0"', output, home.release.executable, *words, argument]
    home.sandbox.run(command, OFFLINE_ENVIRONMENT, status)
    return output


def our_export(home: Home, session: str) -> Path:
    file = home.sandbox.root / f"{session}.json"
    home.janitor.run("export", session, "--output", str(file))
    return file


def contents(file: Path) -> Any:
    return json.loads(file.read_text())


class EveryRelease(unittest.TestCase):
    release: ClassVar[Release]
    recording: ClassVar[Recording]
    exports: ClassVar[dict[str, Path]]
    """OpenCode's own, by session."""

    @classmethod
    def setUpClass(cls) -> None:
        cls.recording = Recording(cls.release)
        home = cls.recording.reset()
        with home.serving():
            sessions = (cls.recording.sessions[scene] for scene in SCENES)
            cls.exports = {session: transfer(home, "export", session) for session in sessions}

    def setUp(self) -> None:
        self.home = self.recording.reset()
        self.janitor = self.home.janitor

    def hits(self, *source: str) -> list[Any]:
        found = self.janitor.json("search", "--limit", "1000", *source, "--queries", *QUERIES)
        return list(found["hits"])

    def assert_reads_like_the_exports(self) -> None:
        everywhere = self.hits()
        self.assertEqual({hit["query"] for hit in everywhere}, set(QUERIES))
        self.assertEqual({hit["before_tail"] for hit in everywhere}, {True, False})
        for session, export in self.exports.items():
            expected = self.hits("--in", str(export))
            self.assertEqual(self.hits("--in", session), expected)
            self.assertEqual([hit for hit in everywhere if hit["session"] == session], expected)
            self.assertEqual(contents(our_export(self.home, session)), contents(export))

    def test_reading_beside_the_running_server(self) -> None:
        with self.home.serving():
            self.assert_reads_like_the_exports()

    def test_reading_after_a_trim_and_after_deletion(self) -> None:
        before = self.home.message_counts()
        self.janitor.run("clean", "--trim-compacted", "--snapshots", "keep")
        self.assertTrue(before - self.home.message_counts())
        self.assert_reads_like_the_exports()

        self.janitor.run("delete", "--yes", *self.exports)
        self.assertTrue(self.home.message_counts().keys().isdisjoint(self.exports))
        self.assert_reads_like_the_exports()

    def test_archived_sessions_import_and_resume(self) -> None:
        self.janitor.run("clean", "--trim-compacted", "--snapshots", "keep")
        self.janitor.run("delete", "--yes", *self.exports)

        with self.home.serving() as api:
            for scene in ("compacted", "rewritten_file", "refused_compaction"):
                session = self.recording.sessions[scene]
                transfer(self.home, "import", our_export(self.home, session))
                sent = shared_model().during(partial(api.send, session, "What next?"))
                self.assertEqual(sent, self.recording.untouched.requests[scene], scene)


class Reading1_19(EveryRelease):
    release = OPENCODE_1_19


class Reading2_2(EveryRelease):
    release = OPENCODE_2_2

    def test_attachments_that_are_stored_apart_are_exported(self) -> None:
        config = self.home.config_dir / "opencode.jsonc"
        config.write_text('{"experimental": {"media_blob": true}}')
        with self.home.serving() as api:
            chat = Conversation.begin(api, "A picture")
            chat.say("This is the buoy.", png_uri=GREY_DOT)
            expected = contents(transfer(self.home, "export", chat.session))
        self.assertEqual(self.home.database.count("blob"), 1)

        self.assertEqual(contents(our_export(self.home, chat.session)), expected)
        self.janitor.run("delete", "--yes", chat.session)
        self.assertEqual(contents(our_export(self.home, chat.session)), expected)


# The base has no release of its own to run with.
del EveryRelease
