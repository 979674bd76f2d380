"""What scripts/build-platforms.sh has built, and a home to try it on."""

import shutil
from pathlib import Path

from e2e.harness.database import Database
from e2e.harness.paths import BINARY, REPOSITORY
from e2e.harness.sandbox import Sandbox

LINUX = "x86_64-unknown-linux-musl"
ARM64 = "aarch64-unknown-linux-musl"
WINDOWS = "x86_64-pc-windows-gnu"
INTEL_MAC = "x86_64-apple-darwin"
TARGETS = (LINUX, ARM64, WINDOWS, INTEL_MAC, "aarch64-apple-darwin")


def binary_for(target: str) -> Path:
    name = "opencode-janitor.exe" if target == WINDOWS else "opencode-janitor"
    return BINARY if target == LINUX else REPOSITORY / "target/platforms" / target / "debug" / name


def fill_with_sample(sandbox: Sandbox) -> Database:
    sample = sandbox.tmp / "sample"
    sandbox.run([BINARY.parent / "examples/sample-home", sample, "5MB"])
    shutil.copytree(sample, sandbox.home, dirs_exist_ok=True)
    shutil.rmtree(sample)
    return Database(sandbox.home / ".local/share/opencode/opencode.db")
