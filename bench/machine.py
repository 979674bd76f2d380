"""The hardware that the figures belong to."""

import os
import platform
import re
import subprocess
from pathlib import Path


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def describe(disk: Path) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    file_system = output_of("findmnt", "--noheadings", "--output=FSTYPE", "--target", disk)
    if "discard" in output_of("findmnt", "-n", "--output=OPTIONS", "--target", disk).split(","):
        file_system += " mounted with `discard`"
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
        f"{memory / 2**30:.0f} GiB of memory, {file_system}, Linux {platform.release()}, "
        f"sqlite3 {output_of('sqlite3', '--version').split()[0]}. "
        f"Load at the start: {os.getloadavg()[0]:.1f}."
    )
