"""Each kind of work that writes, and what has to hold wherever it is cut short."""

import os
import re
import shutil
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext

from faults import mounts, trace
from faults.home import IS_PATCH, Digests, Home, Words, assert_same, contents, digest, sample
from faults.secret import PROMPT_HISTORY, holders_of_secret, leak_secret

RULES = ["--older-than", "120d", "--trim-compacted", "--max-diff-size", "100B"]
PURGE = ["--snapshots", "purge"]
ENABLE = ("clean", "--only", "config", "--snapshots", "enable")
DATABASE = ["clean", "--only", "database"]


class Scenario:
    """Holds the home before the work, and the home after it when nothing went wrong."""

    words: Words
    # A pattern for a step that shows that the work in question takes place.
    sign: str
    megabytes = 2
    generator_options: Sequence[str] = ()
    keeps_undo_lists = True
    statuses_when_repeated: Sequence[int] = (0,)

    def __init__(self, home: Home) -> None:
        self.rows = self.conversations(home)
        self.stores = contents(home.data / "snapshot")
        self.settings = home.settings()
        self.prepare(home)
        self.before = home
        with home.copy() as done:
            with self.surroundings(done):
                self.steps = trace.record(done, self.words)
            assert any(re.search(self.sign, str(step)) for step in self.steps), f"no {self.sign}"
            self.goal = self.outcome(done)
            self.learn(done)

    @classmethod
    @contextmanager
    def set_up(cls, megabytes: int = 0) -> Iterator["Scenario"]:
        with sample(megabytes or cls.megabytes, *cls.generator_options).copy() as home:
            yield cls(home)

    def prepare(self, home: Home) -> None:
        pass

    def learn(self, done: Home) -> None:
        pass

    def surroundings(self, home: Home) -> AbstractContextManager[object]:
        return nullcontext()

    def conversations(self, home: Home) -> Digests:
        return home.conversations(with_undo_lists=self.keeps_undo_lists)

    def outcome(self, home: Home) -> Digests:
        pages, free = (int(home.column(f"PRAGMA {it}_count")[0]) for it in ("page", "freelist"))
        return {
            **home.conversations(),
            **contents(home.data / "snapshot"),
            **contents(home.data / "tool-output"),
            "config": home.config.read_text().rstrip(),
            "redundant events": str(home.redundant_events()),
            "is shrunk": str(free <= pages / 10),
        }

    def check(self, home: Home) -> None:
        """Looks at a copy first, because looking recovers the WAL that the next pass must meet."""
        with home.copy() as copy:
            self.check_nothing_is_lost(copy)
        with self.surroundings(home):
            home.janitor(*self.words).expect(*self.statuses_when_repeated)
        assert not home.leftovers(), f"the next pass left {home.leftovers()}"
        assert_same(self.outcome(home), self.goal, "the next pass did not finish the work")
        self.check_nothing_is_lost(home)

    def check_settings(self, home: Home) -> None:
        settings = home.settings()
        assert settings in (self.settings, {**self.settings, "snapshot": False}), settings

    def check_nothing_is_lost(self, home: Home) -> None:
        self.check_settings(home)
        self.check_undo_is_harmless(home)
        home.restore_everything()
        assert_same(self.conversations(home), self.rows, "rows are not in the database or archive")
        self.check_undo_is_harmless(home)

    def check_undo_is_harmless(self, home: Home) -> None:
        armed = tuple(home.armed_projects())
        assert not armed or home.settings().get("snapshot") is not False, f"{armed} armed, and off"
        needed = (name for name in self.stores if name.startswith(armed) and "tmp_pack" not in name)
        missing = [name for name in needed if not (home.data / "snapshot" / name).exists()]
        assert not missing, f"Undo is armed without {missing}"


class Rebuild(Scenario):
    sign = "ftruncate .*opencode.db$"
    words: Words = DATABASE


class RebuildWithoutWal(Scenario):
    sign = "pwrite64 .*opencode.db-journal$"
    words: Words = DATABASE

    def prepare(self, home: Home) -> None:
        home.column("PRAGMA journal_mode = DELETE")


class RebuildInScratchDir(Scenario):
    sign = "pwrite64 .* scratch/"
    words: Words = (*DATABASE, "--scratch-dir", "scratch")


class RebuildAsGuest(Scenario):
    sign = "ftruncate .*opencode.db$"
    words: Words = (*DATABASE, "--live")


class RebuildOnFullDisk(Scenario):
    sign = "fallocate #9 "
    words: Words = DATABASE
    megabytes = 60

    def prepare(self, home: Home) -> None:
        shutil.rmtree(home.data / "log")

    def surroundings(self, home: Home) -> AbstractContextManager[object]:
        if not home.own.exists():
            mounts.shrink(home.path.parent, free=9 * mounts.MB)
        return nullcontext()


class Retention(Scenario):
    sign = "rename.*jsonl.zst"
    words: Words = (*DATABASE, *RULES)

    def prepare(self, home: Home) -> None:
        home.janitor(*DATABASE).expect(0)


class LiveRetention(Scenario):
    sign = "rename.*jsonl.zst"
    words: Words = (*DATABASE, "--live", "--older-than", "150d")
    generator_options: Sequence[str] = ("--auto-vacuum",)

    @contextmanager
    def surroundings(self, home: Home) -> Iterator[None]:
        with home.connect() as opencode:
            opencode.execute("SELECT count(*) FROM session").fetchall()
            yield


class LivePunch(LiveRetention):
    sign = "fallocate .*opencode.db$"
    words: Words = (*DATABASE, "--live")
    generator_options = ()
    megabytes = 8

    def outcome(self, home: Home) -> Digests:
        """A copy of a home fills its holes in, so they are told by their zeros."""
        pages = home.database.read_bytes()
        empty = sum(not any(pages[at : at + 4096]) for at in range(0, len(pages), 4096))
        return super().outcome(home) | {"is punched": str(empty * 4096 > len(pages) / 2)}


class Block(Scenario):
    sign = "rename.*memory.json"
    words: Words = (*DATABASE, "--events", "block")

    def prepare(self, home: Home) -> None:
        home.janitor(*DATABASE).expect(0)

    def outcome(self, home: Home) -> Digests:
        triggers = home.column("SELECT name FROM sqlite_schema WHERE type = 'trigger'")
        return super().outcome(home) | {"triggers": str(triggers)}


class Purge(Scenario):
    sign = "unlink.*/HEAD"
    words: Words = ("clean", "--only", "snapshots", *PURGE)
    keeps_undo_lists = False

    def prepare(self, home: Home) -> None:
        home.janitor("clean", "--snapshots", "keep").expect(0)


class Expiry(Scenario):
    sign = "unlink.*/HEAD"
    words: Words = ("clean", "--only", "config,snapshots")
    keeps_undo_lists = False

    def prepare(self, home: Home) -> None:
        over_a_week_ago = time.time() - 8 * 24 * 60 * 60
        for path in home.data.glob("snapshot/**/*"):
            os.utime(path, (over_a_week_ago, over_a_week_ago))


class LogRotation(Scenario):
    sign = "ftruncate .*opencode.log"
    words: Words = ("clean", "--only", "logs,output")

    def learn(self, done: Home) -> None:
        self.lines = done.log_lines()

    def outcome(self, home: Home) -> Digests:
        logs = {log.name: str(log.stat().st_size) for log in home.data.glob("log/*.log")}
        return super().outcome(home) | logs

    def check_nothing_is_lost(self, home: Home) -> None:
        assert self.lines <= home.log_lines(), "log lines that should stay are lost"


class ConfigEdit(Scenario):
    sign = "rename.*opencode.jsonc"
    words: Words = ("clean", "--only", "config")

    def prepare(self, home: Home) -> None:
        """A turn is armed again only if its store has its tree, and the sample's have none."""
        trees = home.column(
            f"""SELECT project_id || ' ' || json_extract(data, '$.hash')
                FROM session JOIN part ON session_id = session.id WHERE {IS_PATCH}"""
        )
        for project, tree in map(str.split, trees):
            (objects,) = home.data.glob(f"snapshot/{project}/*/objects")
            (objects / tree[:2]).mkdir(exist_ok=True)
            (objects / tree[:2] / tree[2:]).touch()

    def check_nothing_is_lost(self, home: Home) -> None:
        self.check_settings(home)
        self.check_undo_is_harmless(home)
        home.janitor(*ENABLE).expect(0)
        assert_same(self.conversations(home), self.rows, "Undo did not come back")


class Rearming(ConfigEdit):
    sign = "pwrite64 .*-wal"
    words: Words = ENABLE

    def prepare(self, home: Home) -> None:
        super().prepare(home)
        home.janitor(*ConfigEdit.words).expect(0)

    def check_settings(self, home: Home) -> None:
        settings = home.settings()
        assert settings in [{**self.settings, "snapshot": on} for on in (False, True)], settings


class MountedConfigEdit(ConfigEdit):
    sign = "pwrite64 .*opencode.jsonc"

    def surroundings(self, home: Home) -> AbstractContextManager[object]:
        return mounts.mounted(home.config, "--bind", home.config)


class JournalRotation(ConfigEdit):
    sign = "rename.*journal.1"

    def prepare(self, home: Home) -> None:
        super().prepare(home)
        home.janitor("clean", "--only", "output").expect(0)
        journal = home.own / "journal.jsonl"
        lines = journal.read_text()
        journal.write_text(lines * (4 * mounts.MB // len(lines)) + "\n" * len(lines))

    def check_nothing_is_lost(self, home: Home) -> None:
        super().check_nothing_is_lost(home)
        home.janitor("history", "--json").expect(0, saying="tool-output")


class Backup(Scenario):
    sign = "unlink.*backup$"
    words: Words = (*DATABASE, "--backup-dir", "backups", "--backup-keep", "1")

    def prepare(self, home: Home) -> None:
        (home.path / "backups").mkdir()
        shutil.copy(home.database, home.path / "backups/opencode.db.20200101-000000-000.backup")

    def check_nothing_is_lost(self, home: Home) -> None:
        super().check_nothing_is_lost(home)
        backups = list(home.path.glob("backups/*.backup"))
        assert backups, "the old backup went before the new one was there"
        for backup in backups:
            shutil.copy(backup, home.database)
            assert_same(self.conversations(home), self.rows, f"{backup.name} is not whole")


class Restore(Scenario):
    sign = "pwrite64 .*-wal"
    # With everything back already, there is nothing to restore.
    statuses_when_repeated = (0, 1)

    def prepare(self, home: Home) -> None:
        home.janitor(*DATABASE, "--older-than", "130d", "--max-diff-size", "100B").expect(0)
        self.words = ["restore", "--run", next(home.own.glob("archive/*")).name.split(".")[0]]


class RestoreBackup(Scenario):
    """The backup is older than a purge, so its Undo lists must not come back armed."""

    sign = "rename.*replaced"
    keeps_undo_lists = False

    def prepare(self, home: Home) -> None:
        options = ["--backup-dir", "backups", "--older-than", "90d", "--no-archive"]
        home.janitor("clean", *options, *PURGE).expect(0)
        backup = next(home.path.glob("backups/*")).relative_to(home.path)
        self.words = ["restore", "--backup", backup]
        self.replaced = self.conversations(home)

    def check_nothing_is_lost(self, home: Home) -> None:
        self.check_undo_is_harmless(home)
        if self.conversations(home) != self.replaced:
            assert_same(self.conversations(home), self.rows, "it is neither old nor new")
            shutil.copy(min(home.own.glob("*.replaced")), home.database)
            assert_same(self.conversations(home), self.replaced, "the old one was not saved")


class RestoreBackupOverDamage(RestoreBackup):
    def prepare(self, home: Home) -> None:
        super().prepare(home)
        self.damaged = b"not a database" + home.database.read_bytes()
        home.database.write_bytes(self.damaged)

    def check_nothing_is_lost(self, home: Home) -> None:
        has_wal = home.database.with_suffix(".db-wal").exists()
        if has_wal or home.database.read_bytes() != self.damaged:
            assert_same(self.conversations(home), self.rows, "it is neither old nor new")
            saved = [file.read_bytes() for file in home.own.glob("*.replaced")]
            assert self.damaged in saved, "the damaged file was not saved"


class Repair(Scenario):
    sign = "rename.*opencode.db-wal$"
    words: Words = ("doctor", "--repair")

    def prepare(self, home: Home) -> None:
        self.damaged = bytes(100) + home.database.read_bytes()[100:]
        home.database.write_bytes(self.damaged)

    def check_nothing_is_lost(self, home: Home) -> None:
        has_wal = home.database.with_suffix(".db-wal").exists()
        if has_wal or home.database.read_bytes() != self.damaged:
            assert_same(self.conversations(home), self.rows, "it is neither old nor new")
            saved = [file.read_bytes() for file in home.own.glob("*.replaced")]
            assert self.damaged in saved, "the damaged file was not saved"


class Erase(Scenario):
    """The session's secret is in the journal, a saved database, the logs and the prompt history."""

    sign = "rename.*jsonl.zst$"
    # Once the archive has lost the session, there is nothing to erase.
    statuses_when_repeated = (0, 1)

    def prepare(self, home: Home) -> None:
        self.words = ["erase", "--yes", leak_secret(home)]

    def learn(self, done: Home) -> None:
        assert self.goal["files that have it"] == "[]", self.goal
        done.restore_everything()
        self.rows = self.conversations(done)

    def outcome(self, home: Home) -> Digests:
        with closing(sqlite3.connect(next(home.own.glob("*.replaced")))) as saved:
            saved_messages = digest(saved, "SELECT * FROM message")
        return {
            "files that have it": str(holders_of_secret(home)),
            "saved messages": saved_messages,
            "prompt history": (home.path / PROMPT_HISTORY).read_text(),
        }

    def check_nothing_is_lost(self, home: Home) -> None:
        home.janitor(*self.words).expect(0, 1)
        super().check_nothing_is_lost(home)


class Everything(Scenario):
    sign = "unlink.*/HEAD"
    words: Words = ("clean", *RULES, *PURGE, "--backup-dir", "backups")
    keeps_undo_lists = False


class EverythingBeforeACommand(Everything):
    words: Words = ("run", *Everything.words[1:], "--", "true")
