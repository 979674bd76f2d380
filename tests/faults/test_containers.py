"""Nothing is saved where it would vanish before the data does."""

import shutil
import subprocess
import unittest
from contextlib import ExitStack
from pathlib import Path

from faults import mounts
from faults.home import Result, assert_same, contents, sample
from faults.options import OPTIONS

RULE = ("--older-than", "30d")
REFUSAL = r"would\s+vanish"


class Containers(unittest.TestCase):
    def setUp(self) -> None:
        self.volume = self.enterContext(mounts.ext4(100 * mounts.MB))
        self.home = sample(2).copy_to(self.volume)
        self.session = self.home.column("SELECT id FROM session")[0]
        self.root = self.start_container()

    def start_container(self) -> Path:
        """An overlay, with /memory in memory and the volume at /volume."""
        layers = self.enterContext(mounts.tmpfs())
        for name in ("image", "upper", "work", "root"):
            (layers / name).mkdir()
        options = f"lowerdir={layers}/image,upperdir={layers}/upper,workdir={layers}/work"
        overlay = mounts.mounted(layers / "root", "-t", "overlay", "-o", options, "overlay")
        root = self.enterContext(overlay)
        shutil.copy(OPTIONS.binary, root / "janitor")
        sources: dict[str, list[str | Path]] = {
            "proc": ["-t", "proc", "proc"],
            "memory": ["-t", "tmpfs", "tmpfs"],
            "volume": ["--bind", self.volume],
        }
        for libraries in ("lib", "lib64"):
            if Path("/", libraries).exists():
                sources[libraries] = ["--bind", "-o", "ro", Path("/", libraries)]
        stack = self.enterContext(ExitStack())
        for name, source in sources.items():
            (root / name).mkdir()
            stack.enter_context(mounts.mounted(root / name, *source))
        return root

    def inside(self, *words: str, home: str = "/volume/home") -> Result:
        return self.home.run("chroot", self.root, "/janitor", *words, "--home", home)

    def test_nothing_is_saved_on_the_containers_disk_or_in_its_memory(self) -> None:
        rows = self.home.conversations()
        (self.volume / "link").symlink_to("/saved")
        (self.root / "saved").mkdir()
        for folder in ("/saved", "/memory", "/volume/link"):
            for words in (
                ["clean", *RULE, "--archive-dir", f"{folder}/new"],
                ["delete", self.session, "--yes", "--archive-dir", folder],
                ["clean", *RULE, "--backup-dir", folder],
                ["backup", folder],
                ["export", self.session, "--output", f"{folder}/export.json"],
                ["export", self.session, "--output-dir", folder],
                ["scan", "--html", f"{folder}/page.html"],
            ):
                with self.subTest(words):
                    self.inside(*words).expect(1, saying=REFUSAL)
        self.assertEqual(contents(self.root / "saved") | contents(self.root / "memory"), {})
        assert_same(self.home.conversations(), rows, "rows were lost")

        self.inside("export", self.session, "--output=/volume/export.json").expect(0)
        self.inside("clean", *RULE, "--archive-dir=/volume/vault", "--scratch-dir=/memory").expect(
            0
        )
        self.assertNotEqual(self.home.conversations(), rows)

    def test_a_repair_waits_for_a_place_for_the_damaged_file(self) -> None:
        with self.home.database.open("r+b") as file:
            file.write(bytes(100))
        before = contents(self.home.data)
        self.inside("doctor", "--repair", "--backup-dir=/saved").expect(1, saying=REFUSAL)
        assert_same(contents(self.home.data), before, "the data changed")
        self.inside("doctor", "--repair", "--backup-dir=/volume/saved").expect(0, saying="Repaired")

    def test_a_backup_is_not_put_back_if_the_present_database_would_be_lost(self) -> None:
        self.inside("backup", "/volume/backups").expect(0)
        (backup,) = self.volume.glob("backups/*")
        self.inside("clean", *RULE).expect(0)
        rows = self.home.conversations()
        with mounts.mounted(
            self.root / "volume/home" / self.home.own.relative_to(self.home.path),
            "-t",
            "tmpfs",
            "tmpfs",
        ):
            words = ["restore", "--backup", f"/volume/backups/{backup.name}"]
            self.inside(*words).expect(1, saying=REFUSAL)
        assert_same(self.home.conversations(), rows, "the database was replaced")
        self.inside(*words).expect(0)

    def test_a_home_on_the_containers_own_disk_is_not_hindered(self) -> None:
        subprocess.run(["cp", "--archive", self.home.path, self.root / "home"], check=True)
        self.inside("export", self.session, "--output=/memory/export.json", home="/home").expect(0)
        self.inside(
            "clean", *RULE, "--archive-dir=/vault", "--backup-dir=/saved", home="/home"
        ).expect(0)

    def test_a_machine_with_a_separate_home_may_use_its_root_and_export_to_memory(self) -> None:
        with mounts.ext4(1000 * mounts.MB) as machine, ExitStack() as stack:
            shutil.copy(OPTIONS.binary, machine / "janitor")
            for mount in filter(Path.is_mount, self.root.iterdir()):
                (machine / mount.name).mkdir()
                stack.enter_context(mounts.mounted(machine / mount.name, "--bind", mount))
            self.root = machine
            self.inside("export", self.session, "--output=/memory/export.json").expect(0)
            self.inside("scan", "--html=/memory/page.html").expect(0)
            self.inside("clean", *RULE, "--archive-dir=/memory").expect(1, saying=REFUSAL)
            self.inside("clean", *RULE, "--archive-dir=/vault", "--backup-dir=/saved").expect(0)
