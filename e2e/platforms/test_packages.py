"""What a release publishes, packed from the builds here and installed from those files."""

import json
import shutil
import signal
import tarfile
import tomllib
import unittest
import zipfile
from pathlib import Path
from typing import ClassVar

from e2e.harness.paths import REPOSITORY
from e2e.harness.sandbox import Command, Sandbox
from e2e.harness.waiting import wait_until
from e2e.platforms.builds import INTEL_MAC, TARGETS, binary_for, fill_with_sample

CRATE = tomllib.loads((REPOSITORY / "Cargo.toml").read_text())["package"]
SOURCE = "https://example.com/owner/opencode-janitor"
WITH_NODE = {"PATH": f"{Path(shutil.which('node') or 'node').parent}:/usr/bin:/bin"}


class Packages(unittest.TestCase):
    sandbox: ClassVar[Sandbox]
    packed: ClassVar[Path]
    binaries: ClassVar[dict[str, Path]]

    @classmethod
    def setUpClass(cls) -> None:
        cls.sandbox = Sandbox()
        binaries, cls.packed = cls.sandbox.root / "binaries", cls.sandbox.root / "packed"
        cls.binaries = {target: binaries / target / binary_for(target).name for target in TARGETS}
        for target, binary in cls.binaries.items():
            binary.parent.mkdir(parents=True)
            if target == INTEL_MAC:
                # Packing does not look into a binary, and this one could not be run here.
                binary.write_text("In place of the build for Intel Macs.\n")
            else:
                binary.symlink_to(binary_for(target))
        script = REPOSITORY / "scripts/package.py"
        cls.sandbox.run([script, binaries, cls.packed, "--repository", SOURCE], WITH_NODE)
        cls.sandbox.save("empty")

    def setUp(self) -> None:
        self.sandbox.load("empty")
        self.modules = self.sandbox.project / "node_modules"
        self.command = self.modules / ".bin/opencode-janitor"

    def install(self, *options: str) -> list[str]:
        """npm picks the platform's package itself. The overrides stand in for a registry."""
        suffix = f"-{CRATE['version']}.tgz"
        tarballs = {
            file.name.removesuffix(suffix): file for file in (self.packed / "npm").iterdir()
        }
        launcher = tarballs.pop("opencode-janitor")
        overrides = {name: f"file:{file}" for name, file in tarballs.items()}
        (self.sandbox.project / "package.json").write_text(json.dumps({"overrides": overrides}))
        npm = ["npm", "install", "--offline", "--no-audit", "--ignore-scripts", *options]
        self.sandbox.run([*npm, launcher], {**WITH_NODE, "npm_config_cache": str(self.sandbox.tmp)})
        return sorted(folder.name for folder in self.modules.glob("opencode-janitor-*"))

    def test_npm_installs_one_binary_and_npx_cleans_with_it(self) -> None:
        self.assertEqual(self.install(), ["opencode-janitor-linux-x64"])
        database = fill_with_sample(self.sandbox)
        before = database.size()

        self.sandbox.run(["npx", "--offline", "opencode-janitor", "clean"], WITH_NODE)

        self.assertLess(database.size(), before / 2)

    def test_npm_picks_each_systems_own_binary(self) -> None:
        for system, cpu, package, target in [
            ("linux", "arm64", "linux-arm64", "aarch64-unknown-linux-musl"),
            ("darwin", "arm64", "darwin-arm64", "aarch64-apple-darwin"),
            ("darwin", "x64", "darwin-x64", "x86_64-apple-darwin"),
            ("win32", "x64", "windows-x64", "x86_64-pc-windows-gnu"),
        ]:
            with self.subTest(package):
                self.setUp()
                (installed,) = self.install(f"--os={system}", f"--cpu={cpu}")
                self.assertEqual(installed, f"opencode-janitor-{package}")
                binary = self.modules / installed / "bin" / binary_for(target).name
                self.assertTrue(binary.read_bytes() == self.binaries[target].read_bytes())

    def test_each_npm_package_names_its_repository_as_trusted_publishing_demands(self) -> None:
        urls = []
        for package in (self.packed / "npm").iterdir():
            manifest = self.sandbox.run(["tar", "-xOf", package, "package/package.json"]).stdout
            urls.append(json.loads(manifest)["repository"]["url"])
        self.assertEqual(urls, [f"git+{SOURCE}.git"] * (len(TARGETS) + 1))

    def test_the_launcher_passes_on_the_status_and_signals(self) -> None:
        self.install()
        hook: Command = [self.command, "run", "--", "sh", "-c"]
        self.sandbox.run([*hook, "exit 42"], WITH_NODE, status=42)
        self.sandbox.run([*hook, "kill -TERM $$"], WITH_NODE, status=-signal.SIGTERM)
        waiting = "trap 'exit 7' TERM; echo ready; while sleep 0.1; do :; done"
        with self.sandbox.background([*hook, waiting], WITH_NODE) as process:
            wait_until(lambda: "ready" in process.output(), "the command to start")
            self.assertEqual(process.stop(), 7)

    def test_without_its_binary_the_launcher_says_what_to_do(self) -> None:
        self.assertEqual(self.install("--omit=optional"), [])
        said = self.sandbox.run([self.command, "scan"], WITH_NODE, status=1).stderr
        self.assertIn("opencode-janitor-linux-x64 is missing", said)

    def test_each_address_for_binstall_names_an_archive_with_that_binary(self) -> None:
        assets, overrides = self.packed / "assets", CRATE["metadata"]["binstall"]["overrides"]
        checked = self.sandbox.run(["env", "--chdir", assets, "sha256sum", "--check", "SHA256SUMS"])
        for target in TARGETS:
            name = Path(overrides[target]["pkg-url"].replace("{ name }", CRATE["name"])).name
            self.assertIn(f"{name}: OK", checked.stdout)
            binary, unpacked = self.binaries[target], self.sandbox.project / target
            open_as = zipfile.ZipFile if overrides[target].get("pkg-fmt") == "zip" else tarfile.open
            with open_as(assets / name) as archive:
                archive.extract(binary.name, unpacked)
            self.assertTrue((unpacked / binary.name).read_bytes() == binary.read_bytes(), target)
