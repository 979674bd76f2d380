"""The Dockerfile, given binaries that were built outside it."""

import tarfile
import tempfile
import unittest
from pathlib import Path

from e2e.containers.docker import docker, inspect
from e2e.containers.images import BUILDKIT, CLASSIC, build_janitor
from e2e.harness.paths import BINARY


def contents(image: str) -> dict[str, bytes]:
    """The image's files, without the empty ones that the engine adds to every container."""
    container = docker("create", image).strip()
    with tempfile.NamedTemporaryFile() as exported:
        docker("export", f"--output={exported.name}", container)
        with tarfile.open(exported.name) as archive:
            files = {item.name: archive.extractfile(item) for item in archive if item.size}
            return {name: file.read() for name, file in files.items() if file}


class Image(unittest.TestCase):
    def test_both_builders_make_an_image_of_the_binary_and_its_licence(self) -> None:
        for name, builder in {"classic": CLASSIC, "buildkit": BUILDKIT}.items():
            with self.subTest(name):
                image = build_janitor(f"by-{name}", builder=builder)
                self.assertEqual(contents(image).keys(), {"LICENSE", "opencode-janitor"})
                usage = docker("run", "--rm", "--network=none", "--read-only", image)
                self.assertIn("Usage: opencode-janitor", usage)

    def test_arm64_image_takes_the_arm64_file(self) -> None:
        with tempfile.NamedTemporaryFile(buffering=0) as marker:
            marker.write(b"stands in for the arm64 binary")
            binaries = {"amd64": BINARY, "arm64": Path(marker.name)}
            image = build_janitor(
                "for-arm64", "--platform=linux/arm64", builder=BUILDKIT, binaries=binaries
            )
        self.assertEqual(inspect(image)["Architecture"], "arm64")
        self.assertEqual(contents(image)["opencode-janitor"], b"stands in for the arm64 binary")
