"""Each Codex that the janitor compresses for resumes a rollout with a wide window."""

import random
import struct
import unittest
import zlib
from typing import ClassVar

from e2e.agents.codex.driver import Codex
from e2e.agents.transcripts import backdate
from e2e.harness.janitor import Janitor
from e2e.releases import CODEX_0_140, CODEX_0_150, CODEX_0_160, CODEX_0_177, Release

WIDEST_WINDOW_LOG = 27


def noisy_png(side: int) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    noise = random.Random(side)
    rows = b"".join(b"\0" + noise.randbytes(3 * side) for _ in range(side))
    head = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


class EveryCodex(unittest.TestCase):
    release: ClassVar[Release]

    def test_a_repeated_image_is_stored_once_and_resumes_the_same(self) -> None:
        codex = Codex(self.release)
        janitor = Janitor(codex.sandbox, flags=("--agent", "codex"))
        image = codex.sandbox.project / "noise.png"
        image.write_bytes(noisy_png(760))
        thread = codex.start("First prompt")
        for _ in range(3):
            codex.show(thread, image)
        (plain,) = codex.transcripts()
        backdate([plain])
        codex.sandbox.save("recorded")
        untouched = codex.next_request(thread)
        codex.sandbox.load("recorded")
        self.assertGreater(plain.stat().st_size, 3 * image.stat().st_size)

        janitor.run("clean")
        (packed,) = codex.transcripts()
        self.assertLess(packed.stat().st_size, 1.2 * image.stat().st_size)
        codex.sandbox.save("compressed")
        self.assertEqual(codex.next_request(thread), untouched)

        # A restore writes with the widest window that the janitor ever uses.
        codex.sandbox.load("compressed")
        janitor.run("restore", "--run", janitor.json("delete", "--yes", thread)["run"])
        self.assertEqual(packed.read_bytes()[5] // 8 + 10, WIDEST_WINDOW_LOG)
        self.assertEqual(codex.next_request(thread), untouched)


class Codex0_140(EveryCodex):
    release = CODEX_0_140


class Codex0_150(EveryCodex):
    release = CODEX_0_150


class Codex0_160(EveryCodex):
    release = CODEX_0_160


class Codex0_177(EveryCodex):
    release = CODEX_0_177


# The base has no release of its own to run with.
del EveryCodex
