"""The agent releases under test. `python3 -m e2e.releases` fetches the missing ones."""

import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from e2e.harness.paths import CACHE


@dataclass(frozen=True)
class Release:
    """A program inside an npm package of its own makers."""

    package: str
    version: str
    program: str
    forked_from: str | None = None
    """For a fork of OpenCode, the release that it behaves like."""

    @property
    def name(self) -> str:
        return Path(self.program).stem

    @property
    def number(self) -> tuple[int, ...]:
        version = self.forked_from or self.version
        return tuple(int(part) for part in version.partition("-")[0].split("."))

    @property
    def folder(self) -> Path:
        return CACHE / "npm" / self.package / self.version

    @property
    def executable(self) -> Path:
        return self.folder / self.program

    def fetch(self) -> None:
        """Unpacks the package without running its scripts. A killed fetch leaves no half."""
        if self.folder.exists():
            return
        print(f"Fetching {self.package}@{self.version}", flush=True)
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.folder.parent) as name:
            staging = Path(name)
            subprocess.run(
                ["npm", "pack", "--loglevel=error", "--cache=.", f"{self.package}@{self.version}"],
                cwd=staging,
                stdout=subprocess.DEVNULL,
                check=True,
            )
            (archive,) = staging.glob("*.tgz")
            subprocess.run(["tar", "-xf", archive, "--no-same-owner"], cwd=staging, check=True)
            (staging / "package").rename(self.folder)


OPENCODE_1_3 = Release("opencode-linux-x64", "1.3.0", "bin/opencode")
OPENCODE_1_15 = Release("opencode-linux-x64", "1.15.13", "bin/opencode")
OPENCODE_1_19 = Release("opencode-linux-x64", "1.19.5", "bin/opencode")
OPENCODE_2_2 = Release("@opencode/cli-linux-x64", "2.2.5", "bin/opencode")
KILO_7_7 = Release("@kilocode/cli-linux-x64", "7.7.9", "bin/kilo", forked_from="1.18")

OPENCODE_2_2_WINDOWS = Release("@opencode/cli-windows-x64", "2.2.5", "bin/opencode.exe")

_CODEX_VENDOR = "vendor/x86_64-unknown-linux-musl"
CODEX_0_120 = Release("@openai/codex", "0.120.0-linux-x64", f"{_CODEX_VENDOR}/codex/codex")
CODEX_0_140, CODEX_0_150, CODEX_0_160 = (
    Release("@openai/codex", f"0.{minor}.0-linux-x64", f"{_CODEX_VENDOR}/bin/codex")
    for minor in (140, 150, 160)
)
CODEX_0_177 = Release("@openai/codex", "0.177.3-linux-x64", f"{_CODEX_VENDOR}/bin/codex")
CLAUDE_2_1_150 = Release("@anthropic-ai/claude-code-linux-x64", "2.1.150", "claude")
CLAUDE_2_1_358 = Release("@anthropic-ai/claude-code-linux-x64", "2.1.358", "claude")

ALL = (
    *(OPENCODE_1_3, OPENCODE_1_15, OPENCODE_1_19, OPENCODE_2_2, OPENCODE_2_2_WINDOWS, KILO_7_7),
    *(CODEX_0_120, CODEX_0_140, CODEX_0_150, CODEX_0_160, CODEX_0_177),
    *(CLAUDE_2_1_150, CLAUDE_2_1_358),
)

if __name__ == "__main__":
    for release in ALL:
        release.fetch()
