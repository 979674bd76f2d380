"""A scratch home with a project beside it, and the only way the suite starts a program in one."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import termios
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePath

from e2e.harness.terminal import Terminal
from e2e.harness.waiting import PATIENCE_SECONDS

Command = Sequence[str | Path]

# Agents put today's date in their requests. Where it is noon, that date holds for the whole run.
NOON_ZONE = f"Etc/GMT{time.gmtime().tm_hour - 12:+d}"


@cache
def require_loopback_only() -> None:
    links = json.loads(subprocess.check_output(["ip", "-json", "link", "show", "up"]))
    if {link["ifname"] for link in links if link} != {"lo"}:
        raise RuntimeError("real agents get no network: start the suite from scripts/")


@dataclass(frozen=True)
class Process:
    """A program in the background, with both of its streams in one file."""

    child: subprocess.Popen[bytes]
    log: Path

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def require_running(self) -> None:
        if (status := self.child.poll()) is not None:
            raise AssertionError(f"{self.child.args!r} exited with {status}:\n{self.output()}")

    def stop(self) -> int:
        self.child.send_signal(signal.SIGTERM)
        try:
            return self.child.wait(15)
        except subprocess.TimeoutExpired:
            self.child.kill()
            return self.child.wait()


class Sandbox:
    """Agents store absolute paths, so a saved state is always loaded back to the same place."""

    HOME = "home"
    launcher: Command = ()
    """What goes in front of an agent's program."""

    def __init__(self) -> None:
        require_loopback_only()
        # e2e.run gives each class a temp folder of its own, and removes it.
        self.root = Path(tempfile.mkdtemp(prefix="sandbox-")).resolve()
        self._current = self.root / "current"
        self.home = self._current / self.HOME
        self.project = self._current / "project"
        self.tmp = self.root / "tmp"
        for folder in (self.home, self.project, self.tmp):
            folder.mkdir(parents=True)

    def native(self, path: Path) -> PurePath:
        """What an agent calls the path."""
        return path

    def save(self, name: str) -> None:
        _mirror(self._current, self.root / f"saved-{name}")

    def load(self, name: str) -> None:
        _mirror(self.root / f"saved-{name}", self._current)

    def run(
        self, command: Command, env: Mapping[str, str] | None = None, status: int = 0
    ) -> subprocess.CompletedProcess[str]:
        """Runs to the end, and fails with the program's output unless it exits with `status`."""
        done = subprocess.run(
            command,
            cwd=self.project,
            env=self._environment(env),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
            check=False,
        )
        return require_status(done, status)

    @contextmanager
    def background(
        self, command: Command, env: Mapping[str, str] | None = None
    ) -> Iterator[Process]:
        with tempfile.NamedTemporaryFile(dir=self.root, suffix=".log") as log:
            child = subprocess.Popen(
                command,
                cwd=self.project,
                env=self._environment(env),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
            process = Process(child, Path(log.name))
            try:
                yield process
            finally:
                process.stop()

    @contextmanager
    def dialogue(
        self, command: Command, env: Mapping[str, str] | None = None
    ) -> Iterator[subprocess.Popen[str]]:
        """A program that is spoken to on its standard streams, and ends when its input does."""
        with subprocess.Popen(
            ["timeout", str(PATIENCE_SECONDS), *command],
            cwd=self.project,
            env=self._environment(env),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as child:
            try:
                yield child
            finally:
                child.communicate()

    @contextmanager
    def terminal(
        self, command: Command, env: Mapping[str, str] | None = None
    ) -> Iterator[Terminal]:
        """A full-screen program, which is killed at the end."""
        ours, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (40, 120))
        child = subprocess.Popen(
            ["setsid", "--ctty", *command],
            cwd=self.project,
            env=self._environment({"TERM": "xterm-256color", **(env or {})}),
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
        )
        os.close(theirs)
        try:
            yield Terminal(ours)
        finally:
            child.kill()
            child.wait()
            os.close(ours)

    def commit_project(self, files: Mapping[str, str]) -> None:
        """Makes the project a git repository that holds `files`."""
        for name, text in files.items():
            (self.project / name).write_text(text)
        author = ["-c", "user.name=e2e", "-c", "user.email=e2e@localhost"]
        self.run(["git", "init"])
        self.run(["git", "add", "--all"])
        self.run(["git", *author, "commit", "--message=First commit"])

    def _environment(self, extra: Mapping[str, str] | None) -> dict[str, str]:
        return {
            "HOME": str(self.home),
            "TMPDIR": str(self.tmp),
            "PATH": "/usr/bin:/bin",
            "TZ": NOON_ZONE,
            **(extra or {}),
        }


def require_status(
    done: subprocess.CompletedProcess[str], status: int
) -> subprocess.CompletedProcess[str]:
    if done.returncode != status:
        words = " ".join(map(str, done.args))
        raise AssertionError(
            f"{words}\nexited with {done.returncode}, not {status}:\n{done.stdout}{done.stderr}"
        )
    return done


def files_under(folder: Path) -> set[Path]:
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


def _mirror(source: Path, target: Path) -> None:
    if target.exists():
        shutil.rmtree(target)
    # Unlike shutil, cp keeps owners and hard links.
    subprocess.run(["cp", "--archive", source, target], check=True)
