"""The real OpenCode sends a note in the place of an archived attachment, until the restore."""

import json
import struct
import unittest
import zlib
from base64 import b64encode
from functools import partial
from random import Random
from typing import ClassVar

from e2e.agents.opencode.conversations import GREY_DOT, Conversation
from e2e.agents.opencode.home import Home
from e2e.harness.model import shared_model
from e2e.releases import OPENCODE_1_19, OPENCODE_2_2, Release

NOTE = "was too large, and opencode-janitor has removed it."


def noisy_png(side: int) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    lines = b"".join(b"\0" + Random(line).randbytes(side) for line in range(side))
    head = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        map(chunk, (head, b"IDAT" + zlib.compress(lines), b"IEND"))
    )


def rows(home: Home) -> list[bytes]:
    tables = home.database.tables(but={"event"}).values()
    return [repr(row).encode() for table in tables for row in table]


class EveryRelease(unittest.TestCase):
    release: ClassVar[Release]

    def test_a_note_stands_in_until_the_restore(self) -> None:
        home, chart = Home(self.release), noisy_png(300)
        (home.sandbox.project / "chart.png").write_bytes(chart)
        with home.serving() as api:
            chat = Conversation.begin(api, "Charts")
            chat.say("This is the buoy.", png_uri=GREY_DOT)
            chat.say("The chart.", png_uri=f"data:image/png;base64,{b64encode(chart).decode()}")
            chat.say("Read it again.", api.file_tool("read", "chart.png"))

        def resumed() -> str:
            home.sandbox.save("before")
            with home.serving() as api:
                sent = shared_model().during(partial(api.send, chat.session, "What next?"))
            home.sandbox.load("before")
            return json.dumps(sent)

        untouched = resumed()
        self.assertTrue(any(b64encode(chart)[600:700] in row for row in rows(home)))
        home.janitor.run("clean", "--max-attachment-size", "50kB", "--snapshots", "keep")

        stripped = resumed()
        self.assertEqual(stripped.count(NOTE), 2)
        self.assertIn("The chart.", stripped)
        self.assertFalse(any(b64encode(chart)[600:700] in row for row in rows(home)))
        home.janitor.run("restore", chat.session)
        self.assertEqual(resumed(), untouched)


class Attachments1_19(EveryRelease):
    release = OPENCODE_1_19


class Attachments2_2(EveryRelease):
    release = OPENCODE_2_2

    def test_an_undo_spares_the_images_of_turns_that_a_restore_has_renumbered(self) -> None:
        home = Home(self.release)
        # Only with this setting are images kept in rows of their own.
        home.write_config(home.usual_settings() | {"experimental": {"media_blob": True}})
        images = [b64encode(noisy_png(side)).decode() for side in (60, 70)]
        with home.serving() as api:
            chat = Conversation.begin(api, "Charts")
            chat.say("The harbour.")
        backup = home.janitor.json("backup", str(home.sandbox.root / "backups"))["backups"][0][
            "file"
        ]
        with home.serving() as api:
            chat.api = api
            chat.discuss("tides", "fog")
            chat.say("The chart.", png_uri=f"data:image/png;base64,{images[0]}")
        home.janitor.run("delete", "--yes", chat.session)
        home.janitor.run("restore", "--backup", backup)
        with home.serving() as api:
            chat.api = api
            chat.say("The wrong chart.", png_uri=f"data:image/png;base64,{images[1]}")

        home.janitor.run("restore", chat.session)

        self.assertEqual(home.database.count("blob_ref"), 2)
        with home.serving() as api:
            whole = json.dumps(shared_model().during(partial(api.send, chat.session, "Next?")))
            api.undo(chat.session, api.prompts(chat.session)[-2])
            undone = json.dumps(shared_model().during(partial(api.send, chat.session, "Again.")))
        said = ["The harbour.", "About tides", "The chart.", "The wrong chart."]
        self.assertEqual(sorted(said, key=whole.index), said)
        self.assertEqual([image in whole for image in images], [True, True])
        self.assertEqual([image in undone for image in images], [True, False])


# The base has no release of its own to run with.
del EveryRelease
