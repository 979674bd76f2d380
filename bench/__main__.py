"""Measures opencode-janitor on generated homes, and prints Markdown tables."""

import argparse
import importlib
import pkgutil
import sys
import tempfile
import time
from pathlib import Path

from bench import cases, machine
from bench.homes import Bench

REPOSITORY = Path(__file__).resolve().parents[1]
BUILT = REPOSITORY / "target/x86_64-unknown-linux-musl/release"
CASES = {
    module.name: importlib.import_module(f"{cases.__name__}.{module.name}")
    for module in pkgutil.iter_modules(cases.__path__)
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench.sh",
        description=__doc__,
        epilog="cases:\n" + "\n".join(f"  {name:12}{case.__doc__}" for name, case in CASES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("cases", nargs="*", metavar="CASE", help="default: all but those on request")
    add("--gigabytes", type=float, default=2, help="the usual database; all sizes follow it (2)")
    add("--rounds", type=int, default=3, help="runs behind each median (3)")
    add("--days", type=int, default=365, help="the length of the simulated year (365)")
    add("--scratch", type=Path, default=REPOSITORY / "target", help="a folder on the disk to use")
    add("--binary", type=Path, default=BUILT / "opencode-janitor")
    add("--generator", type=Path, default=BUILT / "examples/sample-home")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    usual = [name for name, case in CASES.items() if not getattr(case, "ON_REQUEST", False)]
    print(machine.describe(arguments.scratch), flush=True)
    with tempfile.TemporaryDirectory(prefix="bench-", dir=arguments.scratch) as scratch:
        # The real agents' sandboxes go there too.
        tempfile.tempdir = scratch
        bench = Bench(
            binary=arguments.binary.resolve(),
            generator=arguments.generator.resolve(),
            scratch=Path(scratch).resolve(),
            size=int(arguments.gigabytes * 1e9),
            rounds=arguments.rounds,
            days=arguments.days,
        )
        for name in arguments.cases or usual:
            started = time.monotonic()
            print(f"\n{CASES[name].run(bench)}", flush=True)
            bench.tidy()
            print(f"{name} took {time.monotonic() - started:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
