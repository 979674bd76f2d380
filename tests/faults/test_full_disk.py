"""Cleaning when the disk is all but full, on tmpfs and on ext4."""

import random
import shutil
import unittest
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from faults import mounts
from faults.home import Home, assert_same, contents, drop_files, read_log, sample
from faults.mounts import MB
from faults.options import OPTIONS
from faults.secret import holders_of_secret, leak_secret
from faults.trials import note

SMALL = 60


class FullDisk:
    def disk(self, size: int) -> AbstractContextManager[Path]:
        raise NotImplementedError

    @contextmanager
    def home(self, megabytes: int, *options: str) -> Iterator[Home]:
        """Whatever the test does to it, every conversation has to be there afterwards."""
        with self.disk(int(megabytes * 1.6 + 200) * MB) as disk:
            home = sample(megabytes, *options).copy_to(disk)
            rows = home.conversations_but_for_undo()
            yield home
            (disk / "ballast").unlink()
            home.restore_everything()
            assert_same(home.conversations_but_for_undo(), rows, "rows were lost")
            assert not home.leftovers()

    def assert_shrinks(self, home: Home, free: int, *options: str | Path) -> None:
        before = home.database.stat().st_size
        mounts.leave_free(home.path.parent, free)
        home.janitor("clean", *options).expect(0)
        after = home.database.stat().st_size
        assert after < before / 8 and home.redundant_events() == 0
        note(f"{before // MB} to {after // MB} MB")

    def test_shrinks_with_32_mb_free(self) -> None:
        with self.home(OPTIONS.full_disk_mb) as home:
            drop_files(home)
            self.assert_shrinks(home, 32 * MB)

    def test_shrinks_with_32_mb_free_and_auto_vacuum(self) -> None:
        with self.home(OPTIONS.full_disk_mb, "--auto-vacuum") as home:
            drop_files(home)
            self.assert_shrinks(home, 32 * MB)

    def test_shrinks_with_not_quite_room_for_two_copies(self) -> None:
        """ext4 counts some blocks as free that not even root may use."""
        with self.home(300) as home:
            drop_files(home)
            self.assert_shrinks(home, 40 * MB)

    def test_cheap_files_go_first_and_make_the_room(self) -> None:
        with self.home(SMALL) as home:
            self.assert_shrinks(home, 0, "--log-keep", "0", "--log-max-size", "1MB")
            assert home.settings()["snapshot"] is False

    def test_scratch_dir_takes_the_working_copy(self) -> None:
        with self.home(SMALL // 3) as home, mounts.tmpfs(10 * MB) as scratch:
            drop_files(home)
            mounts.leave_free(home.path.parent, 7 * MB)
            home.janitor("clean").expect(1, saying="--scratch-dir")
            self.assert_shrinks(home, 7 * MB, "--scratch-dir", scratch)
            assert not list(scratch.iterdir())

    def test_without_room_it_changes_nothing_and_says_how_much(self) -> None:
        with self.home(SMALL) as home:
            drop_files(home)
            before = contents(home.data)
            for free in (0, 2 * MB):
                mounts.leave_free(home.path.parent, free)
                result = home.janitor("clean", "--snapshots", "keep")
                result.expect(1, saying=r"shrinking needs [\d.]+ MB free")
                assert_same(contents(home.data), before, "the data changed")
            # Turning snapshots off disarms the turns, which takes little room and may succeed.
            rows = home.conversations_but_for_undo()
            for free in (0, 2 * MB):
                mounts.leave_free(home.path.parent, free)
                home.janitor("clean").expect(1, saying=r"shrinking needs [\d.]+ MB free")
                mounts.leave_free(home.path.parent, 2 * MB)
                assert_same(home.conversations_but_for_undo(), rows, "rows were lost")
                assert home.settings()["model"]
            # The room that it asks for is enough.
            result = home.janitor("clean").expect(1)
            needed = float(result.output.split("shrinking needs ")[1].split()[0])
            self.assert_shrinks(home, int((needed + 0.1) * MB))

    def test_a_repair_says_what_room_it_needs_and_gets_by_with_a_tenth(self) -> None:
        with self.home(SMALL // 3) as home, mounts.ext4(120 * MB) as other:
            with home.database.open("r+b") as file:
                file.write(bytes(100))
            before = contents(home.data)
            mounts.leave_free(home.path.parent, 4 * MB)
            words: list[str | Path] = ["doctor", "--repair"]
            for flag, value in (("backup-dir", other), ("scratch-dir", other), ("events", "prune")):
                home.janitor(*words).expect(1, saying=f"hint: .*--{flag}")
                assert_same(contents(home.data), before, "the data changed")
                words += [f"--{flag}", str(value)]
            home.janitor(*words).expect(0, saying="No conversation has lost anything")

    def test_erase_claims_nothing_without_room_and_finishes_with_it(self) -> None:
        with self.disk(60 * MB) as disk:
            home = sample(2).copy_to(disk)
            words = ["erase", "--yes", leak_secret(home)]
            rows = home.conversations()
            for free in (0, MB // 4, MB):
                mounts.leave_free(disk, free)
                result = home.janitor(*words).expect(1, saying="run `erase` again")
                assert "No trace" not in result.output
                mounts.leave_free(disk, 2 * MB)
                assert_same(home.conversations(), rows, "rows were lost")
            mounts.leave_free(disk, 20 * MB)
            home.janitor(*words).expect(0)
            assert not holders_of_secret(home) and not home.leftovers()
            assert_same(home.conversations(), rows, "rows were lost")

    def test_run_starts_its_command_without_room(self) -> None:
        with self.home(SMALL) as home:
            drop_files(home)
            mounts.leave_free(home.path.parent, 0)
            home.janitor("run", "--", "sh", "-c", "exit 42").expect(42)

    def test_content_stays_when_its_archive_does_not_fit(self) -> None:
        with self.home(SMALL) as home, mounts.ext4(16 * MB) as disk:
            archive = disk / "archive"
            archive.mkdir()
            mounts.leave_free(disk, 64 * 1024)
            rows = home.conversations_but_for_undo()
            mounts.leave_free(home.path.parent, 50 * MB)
            # Turning snapshots off would archive a little, which does fit.
            options = ["--older-than", "30d", "--snapshots=keep", "--archive-dir", str(archive)]
            home.janitor("clean", *options).expect(1, saying="could not be archived")
            assert_same(home.conversations_but_for_undo(), rows, "content went without its archive")
            assert not list(archive.iterdir()) and home.redundant_events() == 0

    def test_retention_loses_nothing_however_little_room_there_is(self) -> None:
        with self.home(20, "--pruned") as home:
            drop_files(home)
            for free in (0, 1, 3, 6, 12):
                mounts.leave_free(home.path.parent, free * MB)
                home.janitor("clean", "--older-than", "30d", "--trim-compacted").expect(0, 1)
            mounts.leave_free(home.path.parent, 50 * MB)

    def test_caps_take_the_last_days_files_only_when_the_disk_is_nearly_full(self) -> None:
        with self.home(2) as home:
            drop_files(home)
            files = [home.data / "log/heap-1.heapsnapshot", home.data / "tool-output/tool_1"]
            for file in files:
                file.parent.mkdir(exist_ok=True)
                file.write_bytes(bytes(2 * MB))
            caps = ["--only", "logs,output", "--log-max-size", "1MB", "--output-max-size", "1MB"]
            mounts.leave_free(home.path.parent, 60 * MB)
            home.janitor("clean", *caps).expect(0, saying="from the last day")
            assert all(file.exists() for file in files)
            mounts.leave_free(home.path.parent, 10 * MB)
            home.janitor("clean", *caps).expect(0)
            assert not any(file.exists() for file in files)

    def test_a_log_that_filled_the_disk_keeps_its_end(self) -> None:
        with self.home(2) as home:
            log, noise = home.data / "log/opencode.log", random.Random(1)
            lines = [noise.randbytes(500).hex().encode() + b"\n" for _ in range(30_000)]
            with log.open("wb") as opencode:
                opencode.writelines(lines)
                opencode.flush()
                mounts.leave_free(home.path.parent, 0)
                home.janitor("clean", "--only", "logs", "--log-max-size", "10MB").expect(0)
            assert shutil.disk_usage(home.path).free > 20 * MB and log.stat().st_size == 0
            [rotated] = log.parent.glob("opencode.*.zst")
            kept = read_log(rotated)
            assert len(kept) > 4 * MB and b"".join(lines).endswith(b"\n" + kept)


class Tmpfs(FullDisk, unittest.TestCase):
    def disk(self, size: int) -> AbstractContextManager[Path]:
        return mounts.tmpfs(size)


class Ext4(FullDisk, unittest.TestCase):
    def disk(self, size: int) -> AbstractContextManager[Path]:
        return mounts.ext4(size)
