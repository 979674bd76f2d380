#!/usr/bin/env python3
"""Packs the binaries of a release: an archive each, their checksums, and the npm packages."""

import argparse
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
import zipfile
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
CRATE = tomllib.loads((REPOSITORY / "Cargo.toml").read_text())["package"]
NAME = CRATE["name"]


@dataclass(frozen=True)
class Platform:
    target: str
    system: str
    architecture: str

    @property
    def is_windows(self) -> bool:
        return self.system == "windows"

    @property
    def program(self) -> str:
        return f"{NAME}.exe" if self.is_windows else NAME

    @property
    def npm_cpu(self) -> str:
        return "x64" if self.architecture == "amd64" else self.architecture

    @property
    def npm_name(self) -> str:
        return f"{NAME}-{self.system}-{self.npm_cpu}"


PLATFORMS = (
    Platform("x86_64-unknown-linux-musl", "linux", "amd64"),
    Platform("aarch64-unknown-linux-musl", "linux", "arm64"),
    Platform("x86_64-apple-darwin", "darwin", "amd64"),
    Platform("aarch64-apple-darwin", "darwin", "arm64"),
    Platform("x86_64-pc-windows-gnu", "windows", "amd64"),
)


def archive(platform: Platform, files: list[Path], assets: Path) -> Path:
    stem = f"{NAME}-{platform.system}-{platform.architecture}"
    if platform.is_windows:
        with zipfile.ZipFile(path := assets / f"{stem}.zip", "w", zipfile.ZIP_DEFLATED) as zipped:
            for file in files:
                zipped.write(file, file.name)
    else:
        with tarfile.open(path := assets / f"{stem}.tar.gz", "w:gz", compresslevel=6) as tarred:
            for file in files:
                tarred.add(file, file.name)
    return path


def stage(folder: Path, program: Path, name: str, manifest: dict[str, object]) -> list[Path]:
    """Makes the folder an npm package of one program. Returns that and the licence."""
    (folder / "bin").mkdir(parents=True)
    common = {key: CRATE[key] for key in ("version", "description", "license")}
    (folder / "package.json").write_text(json.dumps(manifest | common, indent=2) + "\n")
    staged = Path(shutil.copy(program, folder / "bin" / name))
    # A workflow's artifacts lose their mode.
    staged.chmod(0o755)
    return [staged, Path(shutil.copy(REPOSITORY / "LICENSE", folder))]


def pack(binaries: dict[Platform, Path], out: Path, staging: Path, repository: str | None) -> None:
    (assets := out / "assets").mkdir(parents=True)
    (packages := out / "npm").mkdir()
    # npm takes a package from a trusted publisher only if it names the publisher's repository.
    source = {"repository": {"type": "git", "url": f"git+{repository}.git"}} if repository else {}
    sums = []
    for platform, binary in binaries.items():
        manifest: dict[str, object] = {
            "name": platform.npm_name,
            "os": ["win32" if platform.is_windows else platform.system],
            "cpu": ["x64", "arm64"] if platform.is_windows else [platform.npm_cpu],
            "preferUnplugged": True,
            **source,
        }
        files = stage(staging / platform.npm_name, binary, platform.program, manifest)
        manual = [] if platform.is_windows else [REPOSITORY / f"docs/{NAME}.1"]
        made = archive(platform, files + manual, assets)
        sums.append(f"{sha256(made.read_bytes()).hexdigest()}  {made.name}\n")
    (assets / "SHA256SUMS").write_text("".join(sums))

    manifest = {
        "name": NAME,
        "bin": {NAME: "bin/launcher.js"},
        "engines": {"node": ">=18"},
        "optionalDependencies": {platform.npm_name: CRATE["version"] for platform in binaries},
        **source,
    }
    stage(staging / NAME, REPOSITORY / "npm/launcher.js", "launcher.js", manifest)
    shutil.copy(REPOSITORY / "README.md", staging / NAME)
    folders = sorted(staging.iterdir())
    options = ["--loglevel=error", "--offline", f"--cache={staging / 'cache'}"]
    subprocess.run(["npm", "pack", *options, *folders], cwd=packages, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", type=Path, help="has a folder for each target, with its binary")
    parser.add_argument("out", type=Path, help="a new folder, for assets/ and npm/")
    parser.add_argument("--repository", metavar="URL", help="where the npm packages come from")
    arguments = parser.parse_args()
    binaries = {each: arguments.binaries / each.target / each.program for each in PLATFORMS}
    if missing := [str(path) for path in binaries.values() if not path.is_file()]:
        sys.exit(f"missing: {', '.join(missing)}")
    if arguments.out.exists():
        sys.exit(f"{arguments.out} exists already")
    with tempfile.TemporaryDirectory() as staging:
        pack(binaries, arguments.out, Path(staging), arguments.repository)


if __name__ == "__main__":
    main()
