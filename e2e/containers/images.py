"""Builds images from local files alone, since the engine can pull none."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from e2e.containers.docker import docker
from e2e.harness.paths import BINARY, REPOSITORY
from e2e.releases import Release

CLASSIC = {"DOCKER_BUILDKIT": "0"}
BUILDKIT = {"DOCKER_BUILDKIT": "1"}

# What OpenCode starts by itself in these tests.
HOST_PROGRAMS = ("/bin/sh", "/usr/bin/git")


def build_janitor(
    tag: str,
    *options: str,
    builder: Mapping[str, str] = CLASSIC,
    binaries: Mapping[str, Path] | None = None,
) -> str:
    """The repository's own Dockerfile, given binaries by architecture."""
    with tempfile.TemporaryDirectory() as name:
        context = Path(name)
        for file in ("Dockerfile", ".dockerignore", "LICENSE"):
            shutil.copy(REPOSITORY / file, context)
        for architecture, binary in (binaries or {"amd64": BINARY}).items():
            _place(binary, context / "dist" / architecture / "opencode-janitor")
        docker("build", "--target=prebuilt", f"--tag={tag}", *options, context, env=builder)
    return tag


def build_opencode(tag: str, release: Release, janitor_image: str) -> str:
    """Has the official image's user, home and entrypoint, and the line that the hook needs."""
    programs = {Path(path): path for path in HOST_PROGRAMS}
    programs[release.executable] = "/usr/local/bin/opencode"
    linked = subprocess.check_output(["ldd", *programs], text=True)
    libraries = {Path(path): path for path in re.findall(r"(/\S+) \(0x", linked)}
    with tempfile.TemporaryDirectory() as name:
        context = Path(name)
        for source, target in (programs | libraries).items():
            _place(source, context / "root" / target.lstrip("/"))
        (context / "root/tmp").mkdir()
        (context / "root/tmp").chmod(0o1777)
        (context / "root/root").mkdir(mode=0o700)
        (context / "root/etc").mkdir()
        (context / "root/etc/passwd").write_text("root:x:0:0:root:/root:/bin/sh\n")
        (context / "Dockerfile").write_text(
            "FROM scratch\n"
            "COPY root /\n"
            f"COPY --from={janitor_image} /opencode-janitor /usr/local/bin/\n"
            'ENTRYPOINT ["opencode"]\n'
        )
        docker("build", f"--tag={tag}", context, env=CLASSIC)
    return tag


def _place(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)
