"""The command line, which the tests read as they are loaded."""

import argparse
import random
import subprocess
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
BUILT = REPOSITORY / "target/x86_64-unknown-linux-musl/release"


def offset_of_commit() -> int:
    """The same for each run on one commit. Outside a checkout, it is random."""
    try:
        command = ["git", "rev-parse", "HEAD"]
        commit = subprocess.check_output(command, cwd=REPOSITORY, stderr=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError):
        return random.randrange(16**4)
    return int(commit[:4], 16)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/test-faults.sh")
    add = parser.add_argument
    add("words", nargs="*", metavar="WORD", help="run only the tests whose name has one of these")
    add("--stride", type=int, default=1, help="disturb only every Nth step that writes (1)")
    add("--offset", type=int, help="the step to start at, modulo N (taken from the commit)")
    add("--kills", type=int, default=20, help="SIGKILLs at random moments (20)")
    add("--seed", type=int, default=1, help="of those moments (1)")
    add("--full-disk-mb", type=int, default=300, help="the database on the full disk (300)")
    add("--heavy", action="store_true", help="add a million files and a huge WAL")
    add("--wal-gb", type=float, default=15, help="the size of that WAL (15)")
    add("--scratch", type=Path, default=REPOSITORY / "target", help="where large files go")
    add("--binary", type=Path, default=BUILT / "opencode-janitor")
    add("--generator", type=Path, default=BUILT / "examples/sample-home")
    options = parser.parse_args()
    if options.stride < 1:
        parser.error("--stride is at least 1")
    if options.offset is None:
        options.offset = offset_of_commit()
    return options


OPTIONS = parse()
