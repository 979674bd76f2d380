"""Kernels without `statx`, and the folders that Windows shares."""

import unittest

from faults import mounts
from faults.home import Home, Words, assert_same, sample
from faults.options import OPTIONS

WITHOUT_STATX: Words = ["strace", "-f", "-o", "/dev/null", "--inject=statx:error=ENOSYS"]


class OldSystems(unittest.TestCase):
    def setUp(self) -> None:
        self.home = self.enterContext(sample(2).copy())
        self.rows = self.home.conversations(with_undo_lists=False)
        self.size = self.home.database.stat().st_size

    def tearDown(self) -> None:
        assert_same(self.home.conversations(with_undo_lists=False), self.rows, "rows were lost")
        self.assertEqual(self.home.leftovers(), [])

    def test_rebuild_and_backups_work_where_an_unlinked_file_stops_working(self) -> None:
        with mounts.fuse(self.home.path, "hard_remove") as view:
            Home(view).janitor("clean", "--backup-dir", "backups").expect(0)
            self.assertLess(self.home.database.stat().st_size, self.size / 2)
            Home(view).janitor("restore", "--backup", next(view.glob("backups/*"))).expect(0)
        self.assertGreater(self.home.redundant_events(), 0)

    def test_a_volume_without_locks_is_named_as_the_cause(self) -> None:
        for error in ("EOPNOTSUPP", "ENOLCK"):
            refusing: Words = ["strace", "-f", "-o", "/dev/null", f"--inject=flock:error={error}"]
            self.home.janitor("clean", through=refusing).expect(1, saying="does not support locks")
        self.assertEqual(self.home.database.stat().st_size, self.size)

    def test_so_is_one_that_has_only_the_database(self) -> None:
        refusing: Words = ["strace", "-f", "-o", "/dev/null", "--inject=fcntl:error=EOPNOTSUPP"]
        result = self.home.janitor("clean", through=[*refusing, "-P", self.home.database])
        result.expect(1, 75, saying="opencode.db does not support locks")
        self.assertEqual(self.home.database.stat().st_size, self.size)

    def test_without_statx_it_scans_shrinks_and_restores(self) -> None:
        home = self.home
        self.assertEqual(home.janitor("scan", through=WITHOUT_STATX), home.janitor("scan"))
        home.janitor("clean", "--older-than", "90d", through=WITHOUT_STATX).expect(0)
        self.assertLess(home.database.stat().st_size, self.size / 2)
        home.restore_everything()

    def test_without_statx_removal_stops_at_a_mount_of_the_same_disk(self) -> None:
        precious, inside = self.home.path.parent / "work", self.home.path / ".npm/_cacache/my work"
        precious.mkdir()
        inside.mkdir(parents=True)
        (precious / "thesis.txt").write_text("the only copy")
        with mounts.mounted(inside, "--bind", precious):
            result = self.home.janitor("clean", "--caches", through=WITHOUT_STATX)
        result.expect(1, saying="mount point")
        self.assertEqual((precious / "thesis.txt").read_text(), "the only copy")

    def test_without_statx_a_database_mounted_alone_is_left_alone(self) -> None:
        with mounts.mounted(self.home.database, "--bind", self.home.database):
            result = self.home.janitor("clean", through=WITHOUT_STATX)
        result.expect(1, saying="mounted without its folder")

    def test_without_statx_the_archive_stays_out_of_the_containers_layer(self) -> None:
        """In a chroot, so that the home is on `/` itself and only the data folder is a volume."""
        script = """mkdir -p layer/proc layer/home/.local/share/opencode && cp "$0" layer/janitor
            mount --bind /proc layer/proc && mount --bind "$1" layer/home/.local/share/opencode
            chroot layer /janitor clean --home /home --only database --older-than 90d --no-pins"""
        words: Words = ["unshare", "--mount", *WITHOUT_STATX, "sh", "-ec", script]
        self.home.run(*words, OPTIONS.binary, self.home.data).expect(0)
        archive = self.home.data / "opencode-janitor/archive"
        run = next(archive.iterdir()).name.split(".")[0]
        self.home.janitor("restore", "--run", run).expect(0)
