"""Small real file systems. They exist only in the run's own mount namespace."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from faults.options import OPTIONS

MB = 1_000_000


@contextmanager
def mounted(target: Path, *source: str | Path) -> Iterator[Path]:
    subprocess.run(["mount", *source, target], check=True)
    try:
        yield target
    finally:
        subprocess.run(["umount", "--lazy", target], check=True)


@contextmanager
def tmpfs(size: int = 8000 * MB) -> Iterator[Path]:
    options = f"size={size},nr_inodes=0,mode=755"
    with (
        tempfile.TemporaryDirectory(prefix="janitor-faults-") as folder,
        mounted(Path(folder), "-t", "tmpfs", "-o", options, "tmpfs") as disk,
    ):
        yield disk


@contextmanager
def ext4(size: int) -> Iterator[Path]:
    search = subprocess.run(["losetup", "--find"], capture_output=True, text=True, check=False)
    assert search.returncode == 0, f"this test needs a free loop device: {search.stderr}"
    with (
        tempfile.NamedTemporaryFile(dir=OPTIONS.scratch) as image,
        tempfile.TemporaryDirectory() as folder,
    ):
        image.truncate(size)
        subprocess.run(["mkfs.ext4", "-q", "-b", "4096", "-m", "0", image.name], check=True)
        with mounted(Path(folder), "-o", "loop", image.name) as disk:
            yield disk


@contextmanager
def fuse(source: Path, options: str = "rw") -> Iterator[Path]:
    assert shutil.which("bindfs"), "this test needs bindfs"
    assert Path("/dev/fuse").exists(), "this test needs /dev/fuse"
    with (
        tempfile.TemporaryDirectory() as folder,
        mounted(Path(folder), "-t", "fuse.bindfs", "-o", options, source) as view,
    ):
        yield view


def leave_free(disk: Path, free: int) -> None:
    """Fills the disk with ballast, until `df` shows this much."""
    ballast = disk / "ballast"
    ballast.unlink(missing_ok=True)
    with ballast.open("wb") as file:
        while (excess := shutil.disk_usage(disk).free - free) >= 4096:
            # By halves, because the ballast's own bookkeeping takes room too.
            os.posix_fallocate(file.fileno(), ballast.stat().st_size, max(excess // 8192, 1) * 4096)


def shrink(disk: Path, free: int) -> None:
    """Like `leave_free`, for a tmpfs, where ballast would take memory."""
    size = shutil.disk_usage(disk).used + free
    subprocess.run(["mount", "-o", f"remount,size={size}", disk], check=True)
