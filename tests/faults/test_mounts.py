"""Homes as containers see them: read-only, in pieces, or over FUSE."""

import shutil
import unittest

from faults import mounts
from faults.home import Home, Words, assert_same, contents, sample


class Mounts(unittest.TestCase):
    def setUp(self) -> None:
        self.home = self.enterContext(sample(2).copy())
        self.disk = self.home.path.parent
        self.rows = self.home.conversations_but_for_undo()

    def tearDown(self) -> None:
        assert_same(self.home.conversations_but_for_undo(), self.rows, "rows were lost")

    def test_read_only_home_can_be_scanned_but_not_cleaned(self) -> None:
        home = self.home
        expected = home.janitor("scan").expect(0, saying="would free")
        with mounts.mounted(home.path, "--bind", "-o", "ro", home.path):
            self.assertEqual(home.janitor("scan"), expected)
            home.janitor("clean", "--dry-run").expect(0, saying="Redundant event log")
            home.janitor("clean").expect(1, saying="without `:ro`")
            home.janitor("run", "--", "sh", "-c", "exit 42").expect(42)

    def test_read_only_scan_sees_what_is_only_in_the_wal(self) -> None:
        with self.home.connect() as opencode:
            opencode.execute("DELETE FROM event WHERE seq > 0")
            with self.home.copy() as crashed:
                for home in (crashed, self.home):
                    with mounts.mounted(home.path, "--bind", "-o", "ro", home.path):
                        home.janitor("scan", "--json").expect(0, saying='"redundant_events":0')

    def test_run_changes_single_file_mounts_in_place(self) -> None:
        home = self.home
        with (
            home.copy() as host,
            mounts.mounted(home.config, "--bind", host.config),
            mounts.mounted(home.database, "--bind", host.database),
        ):
            home.janitor("run", "--", "true").expect(0)
            self.assertIs(host.settings()["snapshot"], False)
            self.assertEqual(host.redundant_events(), 0)
            assert_same(host.conversations_but_for_undo(), self.rows, "rows were lost")

    def test_database_mounted_without_its_wal_is_left_alone(self) -> None:
        """OpenCode would replay that WAL over whatever the janitor had made of the file."""
        home = self.home
        home.janitor("clean", "--older-than", "130d", "--events", "keep").expect(0)
        self.rows = home.conversations_but_for_undo()
        run = next(home.own.glob("archive/*")).name.split(".")[0]
        backup = shutil.copy(home.database, self.disk)
        commands: list[Words] = [
            ["clean"],
            ["clean", "--live"],
            ["restore", "--run", run],
            ["restore", "--backup", backup],
        ]
        with home.copy() as running, running.connect() as opencode:
            opencode.execute("UPDATE session SET title = 'Only in the WAL'")
            host = self.enterContext(running.copy())
            rows = running.conversations_but_for_undo()
        with mounts.mounted(home.database, "--bind", host.database):
            for words in commands:
                result = home.janitor(*words)
                with host.copy() as restarted:
                    assert_same(restarted.conversations_but_for_undo(), rows, "rows were lost")
                result.expect(1, saying="mounted without its folder")

    def test_read_only_config_mount_stops_nothing_else(self) -> None:
        home = self.home
        with mounts.mounted(home.config, "--bind", "-o", "ro", home.config):
            home.janitor("clean").expect(0, 1, saying="opencode.jsonc.*(?i:read-only)")
        self.assertEqual(home.redundant_events(), 0)

    def test_with_only_the_data_mounted_no_config_is_written_and_the_archive_stays_in_it(
        self,
    ) -> None:
        with mounts.tmpfs() as layer:
            home = Home(layer)
            home.data.mkdir(parents=True)
            with mounts.mounted(home.data, "--bind", self.home.data):
                words = ["clean", "--older-than", "90d", "--no-pins"]
                result = home.janitor(*words).expect(0, saying="mount it")
            self.assertNotIn("now off", result.output)
            self.assertEqual(contents(layer), {})
        run = next(self.home.data.glob("opencode-janitor/archive/*")).name.split(".")[0]
        self.home.janitor("restore", "--run", run).expect(0)

    def test_a_state_folder_that_is_new_with_each_container_proves_nothing(self) -> None:
        with mounts.tmpfs() as layer:
            home = Home(layer)
            state = layer / ".local/state/opencode"
            volume = self.disk / "state-volume"
            for folder in (home.data, state, volume):
                folder.mkdir(parents=True)
            run = ["run", "--older-than", "90d", "--", "true"]
            with mounts.mounted(home.data, "--bind", self.home.data):
                home.janitor(*run).expect(0, saying="held back: the pins cannot be seen")
                assert_same(home.conversations_but_for_undo(), self.rows, "a rule has acted")
                with mounts.mounted(state, "--bind", volume):
                    home.janitor(*run).expect(0, saying="restore --run")
        archived = next(self.home.data.glob("opencode-janitor/archive/*"))
        self.home.janitor("restore", "--run", archived.name.split(".")[0]).expect(0)

    def test_a_live_pass_leaves_half_of_what_is_free_to_opencode(self) -> None:
        mounts.shrink(self.disk, free=100_000)
        with self.home.connect() as opencode:
            opencode.execute("SELECT count(*) FROM session").fetchall()
            words = ["clean", "--live", "--only", "database", "--older-than", "90d"]
            self.home.janitor(*words).expect(75, saying="the disk is too full")
            self.assertGreater(shutil.disk_usage(self.disk).free, 25_000)
        mounts.shrink(self.disk, free=100 * mounts.MB)
        self.home.restore_everything()

    def test_removal_stops_at_a_mount_inside_a_store(self) -> None:
        precious = self.disk / "precious"
        precious.mkdir()
        (precious / "thesis.txt").write_text("the only copy")
        store = self.home.data / "snapshot" / min(self.home.armed_projects())
        inside = next(store.glob("*/objects"))
        # A bind mount from the same disk, so the device number does not give it away.
        with mounts.mounted(inside, "--bind", precious):
            self.home.janitor("clean", "--snapshots", "purge").expect(1, saying="mount point")
            self.assertTrue((inside / "thesis.txt").exists(), "the mount has moved")
        self.assertEqual((precious / "thesis.txt").read_text(), "the only copy")
        self.assertNotIn(store.name, self.home.armed_projects())
        self.rows = self.home.conversations_but_for_undo()

    def test_fuse_gets_no_live_work_but_an_offline_pass(self) -> None:
        before = contents(self.home.data)["opencode.db"]
        with mounts.fuse(self.home.path) as view:
            Home(view).janitor("clean", "--live").expect(75, saying="locks cannot be trusted")
            self.assertEqual(contents(self.home.data)["opencode.db"], before)
            Home(view).janitor("clean").expect(0)
        self.assertEqual(self.home.redundant_events(), 0)
        self.assertIs(self.home.settings()["snapshot"], False)
