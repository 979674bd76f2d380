"""A sandbox that is drive C: of a Windows of its own."""

import getpass
import shutil
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath

from e2e.harness.paths import REPOSITORY
from e2e.harness.sandbox import Sandbox
from e2e.harness.waiting import PATIENCE_SECONDS
from e2e.platforms.builds import WINDOWS, binary_for

# scripts/wine.sh makes it. Each sandbox has its own registry, and shares the programs.
TEMPLATE = REPOSITORY / "target/wine/prefix"


class Windows(Sandbox):
    HOME = f"users/{getpass.getuser()}"
    launcher = ("wine",)

    def __init__(self) -> None:
        super().__init__()
        self._prefix = self.root / "prefix"
        (drives := self._prefix / "dosdevices").mkdir(parents=True)
        (drives / "c:").symlink_to(self._current)
        (drives / "z:").symlink_to("/")
        (self._prefix / "drive_c").symlink_to(self._current)
        self.programs = self._current / "windows"
        self.programs.symlink_to(TEMPLATE / "drive_c/windows")
        for file in [*TEMPLATE.glob("*.reg"), TEMPLATE / ".update-timestamp"]:
            shutil.copy(file, self._prefix)
        # Wine's services keep the streams of the first program, so no later one must be that.
        self._await("wineserver", "--persistent")
        self._await("wine", "cmd", "/c", "exit")

    def janitor(self, *arguments: str, status: int = 0) -> str:
        """With no `--home`, as a user of Windows runs it."""
        return self.run(["wine", binary_for(WINDOWS), *arguments], status=status).stdout

    def shut_down(self) -> None:
        self._await("wineserver", "--kill")

    def native(self, path: Path) -> PureWindowsPath:
        return PureWindowsPath("C:/", path.relative_to(self._current))

    def _await(self, *command: str) -> None:
        with self.background(command) as process:
            process.child.wait(PATIENCE_SECONDS)

    def _environment(self, extra: Mapping[str, str] | None) -> dict[str, str]:
        wine = {
            "HOME": str(self.tmp),
            "LANG": "C.UTF-8",
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
            "WINEPREFIX": str(self._prefix),
        }
        return super()._environment({**wine, **(extra or {})})
