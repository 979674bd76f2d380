"""What a janitor on a shared folder makes of the evidence about the other side."""

import sqlite3
import unittest
from pathlib import Path

from faults import mounts
from faults.home import Home, Result, contents, sample

HOSTS = ("/Users/ana/.config/opencode", r"C:\Users\ana\.config\opencode")


class SharedFolder(unittest.TestCase):
    def setUp(self) -> None:
        self.host = self.enterContext(sample(2).copy())
        self.container = Home(self.enterContext(mounts.fuse(self.host.path, "attr_timeout=0")))
        self.log = self.host.data / "log/opencode.log"
        for log in self.log.parent.iterdir():
            log.unlink()

    def stop_like_1x(self) -> None:
        for suffix in ("-shm", "-wal"):
            Path(f"{self.host.database}{suffix}").touch()

    def log_line(self, run: str, rest: str) -> None:
        with self.log.open("a") as log:
            log.write(f"timestamp=2026-03-01T09:30:00.000Z level=INFO run={run} {rest}\n")

    def log_start(self, run: str, config: str | Path) -> None:
        self.log_line(run, f"message=loading path={config}/config.json")
        self.stop_like_1x()

    def log_container_start(self, run: str) -> None:
        self.log_start(run, self.container.config.parent)

    def rotate_logs(self) -> None:
        words = ["clean", "--only", "logs", "--log-max-size", "10B", "--log-keep", "0"]
        self.container.janitor(*words).expect(0)
        self.assertFalse([line for line in self.host.log_lines() if b"run=" in line])

    def refused(self, *words: str) -> Result:
        before = contents(self.host.data)["opencode.db"]
        result = self.container.janitor(*words).expect(75, saying="--assume-stopped")
        self.assertEqual(contents(self.host.data)["opencode.db"], before)
        return result

    def cleaned(self, *words: str) -> None:
        self.container.janitor("clean", *words).expect(0)
        self.assertEqual(list(self.host.data.glob("opencode.db-*")), [])
        self.assertEqual(self.host.redundant_events(), 0)

    def test_without_the_side_files_nobody_has_it_open(self) -> None:
        self.log_line("host", f"message=loading path={HOSTS[0]}/config.json")
        self.cleaned()

    def test_side_files_that_no_log_explains_need_the_flag(self) -> None:
        self.stop_like_1x()
        self.refused("clean")
        self.cleaned("--assume-stopped")

    def test_a_start_on_the_host_outweighs_later_ones_in_containers(self) -> None:
        for config in (*HOSTS, self.host.config.parent, "/home/ana/.config/opencode"):
            with self.subTest(config=config):
                self.log.unlink(missing_ok=True)
                self.log_start(f"host{hash(config)}", config)
                self.log_container_start("container")
                self.refused("clean")
                (self.host.own / "starts-of-opencode.json").unlink()

    def test_the_official_image_is_known_by_its_home(self) -> None:
        self.log_start("container", "/root/.config/opencode")
        self.cleaned()

    def test_rotation_loses_no_start_on_the_host(self) -> None:
        self.log_start("host", HOSTS[0])
        self.rotate_logs()
        self.log_container_start("container")
        self.refused("clean").expect(75, saying=HOSTS[0])

    def test_the_hosts_own_rotation_loses_no_start_of_its_running_agent(self) -> None:
        self.log_start("host", self.host.config.parent)
        with self.host.connect() as opencode:
            opencode.execute("SELECT count(*) FROM session")
            words = ["clean", "--only", "logs", "--log-max-size", "10B", "--log-keep", "0"]
            self.host.janitor(*words).expect(0)
            self.assertFalse([line for line in self.host.log_lines() if b"run=" in line])
            self.log_container_start("container")
            self.container.janitor("clean").expect(75, saying="--assume-stopped")

    def test_on_another_machines_folder_no_path_proves_a_container(self) -> None:
        self.log_start("server", "/root/.config/opencode")
        # bindfs keeps the name that it is given only if its source has a space.
        source = self.host.path.with_name("the server")
        source.mkdir()
        self.enterContext(mounts.mounted(source, "--bind", self.host.path))
        with mounts.fuse(source, "fsname=server:/root") as remote:
            Home(remote).janitor("clean").expect(75, saying="--assume-stopped")

    def test_rotation_loses_no_start_in_a_container(self) -> None:
        self.log_container_start("container")
        self.rotate_logs()
        self.log_line("container", "message=working")
        self.cleaned()

    def test_lines_of_a_start_that_was_never_seen_leave_it_open(self) -> None:
        self.log_line("unknown", "message=working")
        self.log_container_start("container")
        self.refused("clean")

    def test_the_flag_is_needed_once_until_the_host_writes_again(self) -> None:
        self.log_start("host", HOSTS[0])
        self.cleaned("--assume-stopped")
        self.log_container_start("container")
        self.cleaned("--older-than", "130d")
        self.log_line("host", "message=working")
        self.stop_like_1x()
        self.refused("clean")

    def test_a_repair_is_refused_too(self) -> None:
        with self.host.database.open("r+b") as database:
            database.seek(4096)
            database.write(b"\xff" * 4096)
        self.log_start("host", HOSTS[0])
        self.refused("doctor", "--repair")
        self.container.janitor("doctor", "--repair", "--assume-stopped").expect(0)

    def test_a_reader_leaves_the_hosts_shared_memory_alone(self) -> None:
        with self.host.connect() as opencode:
            opencode.execute("UPDATE session SET title = 'Only in the WAL'")
            index = Path(f"{self.host.database}-shm")
            before = index.stat().st_mtime_ns
            self.container.janitor("sessions").expect(0, saying="Only in the WAL")
            self.assertEqual(index.stat().st_mtime_ns, before)

    def test_a_codex_database_waits_too(self) -> None:
        logs = self.host.path / ".codex/logs_2.sqlite"
        logs.parent.mkdir()
        codex = sqlite3.connect(logs, isolation_level=None)
        self.addCleanup(codex.close)
        codex.executescript(
            """PRAGMA journal_mode = WAL; CREATE TABLE logs AS SELECT zeroblob(2000000);
               DELETE FROM logs"""
        )
        self.refused("clean", "--agent", "codex")
