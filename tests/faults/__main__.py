"""Runs the tests, with a file system in memory as their temp folder."""

import shutil
import signal
import sys
import tempfile
import unittest
from pathlib import Path

from faults import mounts
from faults.options import OPTIONS


def main() -> int:
    for program in (OPTIONS.binary, OPTIONS.generator):
        if not program.is_file():
            sys.exit(f"{program} is missing; scripts/test-faults.sh says how to build it")
    # A job in the background starts with SIGINT ignored, and `run` would keep it so.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{word}*" for word in OPTIONS.words] or None
    package = Path(__file__).parent
    suite = loader.discover(str(package), top_level_dir=str(package.parent))
    if OPTIONS.heavy:
        suite.addTest(loader.loadTestsFromName("faults.heavy"))
    if not suite.countTestCases():
        sys.exit("no test has such a name")
    print(f"To repeat this run: --stride {OPTIONS.stride} --offset {OPTIONS.offset}", flush=True)
    with mounts.tmpfs() as scratch:
        tempfile.tempdir = str(scratch)
        # Here, any user can run it, and a build meanwhile does not change it.
        OPTIONS.binary = Path(shutil.copy(OPTIONS.binary, scratch))
        result = unittest.TextTestRunner(verbosity=2, descriptions=False).run(suite)
    return 0 if result.wasSuccessful() and not result.skipped else 1


if __name__ == "__main__":
    sys.exit(main())
