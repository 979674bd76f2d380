"""Root on the homes of other users, with `--homes` and with `--home`."""

import json
import os
import shutil
import subprocess
import unittest
from pathlib import Path

from faults import mounts
from faults.home import Home, Result, contents, sample
from faults.options import OPTIONS

ANN, BOB = 54321, 54322
POLICY = ".config/opencode-janitor/policy.toml"
RULE = ("--older-than", "30d")


def give(path: Path, user: int) -> None:
    subprocess.run(["chown", "-hR", f"{user}:{user}", path], check=True)


def owners(folder: Path) -> set[int]:
    return {path.lstat().st_uid for path in (folder, *folder.rglob("*"))}


def sessions(home: Home) -> int:
    return len(home.column("SELECT id FROM session"))


def set_policy(home: Home, text: str) -> None:
    file = home.path / POLICY
    file.parent.mkdir(exist_ok=True)
    file.write_text(text)
    give(file.parent, home.path.stat().st_uid)


class Homes(unittest.TestCase):
    def setUp(self) -> None:
        self.disk = self.enterContext(mounts.tmpfs())
        self.homes = self.disk / "homes"
        self.homes.mkdir()
        self.ann = self.add("ann", ANN)
        self.bob = self.add("bob", BOB)
        self.all_sessions = sessions(self.ann)

    def add(self, name: str, user: int) -> Home:
        home = Home(sample(2).copy_to(self.disk).path.rename(self.homes / name))
        give(home.path, user)
        home.path.chmod(0o700)
        return home

    def janitor(self, command: str, *words: str | Path) -> Result:
        return Home(self.disk).run(OPTIONS.binary, command, "--homes", self.homes, *words)

    def assert_cleaned(self, home: Home) -> None:
        self.assertLess(sessions(home), self.all_sessions)

    def test_each_home_follows_its_policy_and_keeps_its_owner(self) -> None:
        set_policy(self.ann, "older-than = '30d'")
        self.janitor("clean").expect(0)
        self.janitor("scan").expect(0)
        self.janitor("health").expect(0, saying="2 of 2")
        self.assertEqual([owners(self.ann.path), owners(self.bob.path)], [{ANN}, {BOB}])
        self.assert_cleaned(self.ann)
        self.assertEqual(sessions(self.bob), self.all_sessions)

    def test_no_link_leads_into_another_home(self) -> None:
        set_policy(self.bob, "older-than = '30d'")
        self.bob.database.unlink()
        self.bob.database.symlink_to(self.ann.database)
        give(self.bob.path, BOB)
        self.janitor("clean")
        self.bob.janitor("clean").expect(1, saying="link to another user's files")
        self.bob.janitor("backup", "copies").expect(1, saying="link to another user's files")
        shutil.rmtree(self.bob.data)
        self.bob.data.symlink_to(self.ann.data)
        give(self.bob.path, BOB)
        self.janitor("clean")
        self.bob.janitor("clean").expect(1, saying="link to another user's files")
        self.assertEqual(sessions(self.ann), self.all_sessions)
        self.assertEqual(list(self.bob.path.rglob("*.jsonl.zst")), [])

    def test_codexs_config_does_not_lead_root_to_another_users_databases(self) -> None:
        (self.ann.path / ".codex").mkdir()
        give(self.ann.path, ANN)
        thread = "00000000-0000-4000-8000-000000000001"
        day = self.bob.path / ".codex/sessions/2026/01/05"
        day.mkdir(parents=True)
        head = {
            "timestamp": "2026-01-05T10:00:00Z",
            "type": "session_meta",
            "payload": {"id": thread},
        }
        (day / f"rollout-2026-01-05T10-00-00-{thread}.jsonl").write_text(json.dumps(head) + "\n")
        (self.bob.path / ".codex/config.toml").write_text(f"sqlite_home = '{self.ann.path}/.codex'")
        give(self.bob.path, BOB)
        result = self.bob.janitor("clean", "--agent=codex", *RULE)
        result.expect(1, saying=r"is\s+another\s+user's")

    def test_a_linked_config_folder_of_another_user_is_not_edited(self) -> None:
        shutil.rmtree(self.bob.config.parent)
        self.bob.config.parent.symlink_to(self.ann.config.parent)
        give(self.bob.path, BOB)
        before = contents(self.ann.config.parent)
        self.bob.janitor("clean").expect(1, saying="link to another user's files")
        self.assertEqual(contents(self.ann.config.parent), before)
        self.assertEqual(self.bob.redundant_events(), 0)

    def test_a_link_to_the_users_own_database_is_followed(self) -> None:
        elsewhere = self.disk / "large"
        elsewhere.mkdir()
        self.ann.database.symlink_to(self.ann.database.rename(elsewhere / "opencode.db"))
        give(elsewhere, ANN)
        give(self.ann.path, ANN)
        self.ann.janitor("clean").expect(0)
        self.janitor("clean", *RULE).expect(0)
        self.assert_cleaned(self.ann)

    def test_neither_roots_user_nor_its_groups_are_left(self) -> None:
        secret = self.disk / "secret.toml"
        secret.write_text("classified = 1")
        secret.chmod(0o640)
        set_policy(self.bob, "")
        (self.bob.path / POLICY).unlink()
        (self.bob.path / POLICY).symlink_to(secret)
        os.chown(self.bob.path, BOB, 0)
        for group in (0, 777):
            os.chown(secret, 0, group)
            for command in ("clean", "scan"):
                words = [OPTIONS.binary, command, "--homes", self.homes]
                result = Home(self.disk).run("setpriv", "--groups=0,777", *words)
                self.assertNotIn("classified", result.expect(1, saying="denied").output)

    def test_health_reads_with_the_owners_rights(self) -> None:
        self.janitor("clean").expect(0)
        os.chown(self.bob.own / "watch.json", 0, 0)
        self.janitor("health").expect(1, saying="bob: unhealthy: .*denied")

    def test_shared_folders_get_a_private_one_for_each_home(self) -> None:
        policy = self.disk / "policy.toml"
        policy.write_text("older-than = '30d'\narchive-dir = 'deep/vault'")
        policy.chmod(0o600)
        (self.disk / "backups").mkdir(0o700)
        (self.disk / "metrics").mkdir(0o700)
        (self.homes / "unused").mkdir()
        give(self.homes / "unused", 54323)
        flags = ["--policy=policy.toml", "--backup-dir=backups", "--scratch-dir=scratch"]
        self.janitor("clean", *flags, "--dry-run").expect(0)
        self.assertFalse((self.disk / "deep").exists())

        self.janitor("clean", *flags, "--metrics-file=metrics/all.prom").expect(0)

        for shared in ("deep/vault", "backups", "scratch"):
            self.assertEqual(
                sorted(it.name for it in (self.disk / shared).iterdir()), ["ann", "bob"]
            )
            for name, user in (("ann", ANN), ("bob", BOB)):
                folder = self.disk / shared / name
                self.assertEqual((owners(folder), folder.stat().st_mode & 0o777), ({user}, 0o700))
        self.assertIn('home="bob"', (self.disk / "metrics/all.prom").read_text())
        self.assertEqual(list((self.homes / "unused").iterdir()), [])
        self.assert_cleaned(self.bob)

    def test_an_archive_that_root_has_made_goes_to_the_owner(self) -> None:
        vault = self.disk / "vault/ann"
        self.ann.janitor("clean", *RULE, "--archive-dir", vault).expect(0)
        self.assertEqual(owners(vault), {0})
        self.janitor("clean", "--archive-dir=vault").expect(0)
        self.assertEqual(owners(vault), {ANN})

    def test_a_folder_that_is_not_the_janitors_is_not_given_away(self) -> None:
        (self.disk / "srv/ann").mkdir(parents=True)
        (self.disk / "srv/ann/keys").write_text("secret")
        (self.disk / "srv/bob").mkdir()
        give(self.disk / "srv/bob", ANN)
        result = self.janitor("clean", *RULE, "--archive-dir=srv")
        result.expect(1, saying="holds keys").expect(1, saying=f"belongs to user {ANN}")
        self.assertEqual(owners(self.disk / "srv/ann"), {0})
        self.assertEqual([sessions(self.ann), sessions(self.bob)], [self.all_sessions] * 2)

    def test_a_closed_folder_of_homes_is_named_with_a_hint_that_works(self) -> None:
        self.homes.chmod(0o700)
        self.janitor("clean").expect(1, saying=rf"pass\s+through\s+{self.homes}")
        Home(self.disk).run("chmod", "go+x", self.homes).expect(0)
        self.janitor("clean").expect(0)

    def test_a_home_of_root_is_worked_on_as_the_user_whose_data_it_has(self) -> None:
        for folder in ("", ".local", ".local/share", ".config"):
            os.chown(self.ann.path / folder, 0, 0)
            (self.ann.path / folder).chmod(0o755)
        self.janitor("clean", *RULE).expect(0)
        self.assertEqual(owners(self.ann.own), {ANN})
        self.assert_cleaned(self.ann)

    def test_a_home_that_is_a_link_is_followed_unless_another_user_made_it(self) -> None:
        moved = Home(self.ann.path.rename(self.disk / "ann"))
        self.ann.path.symlink_to(moved.path)
        give(self.ann.path, BOB)
        self.janitor("clean", *RULE).expect(1, saying="link to another user's files")
        self.assertEqual(sessions(moved), self.all_sessions)
        give(self.ann.path, 0)
        self.janitor("clean", *RULE).expect(0)
        self.assertEqual(owners(moved.path), {ANN})
        self.assert_cleaned(moved)

    def test_root_that_cannot_change_its_user_does_nothing(self) -> None:
        words = [OPTIONS.binary, "clean", "--homes", self.homes, *RULE]
        result = Home(self.disk).run("setpriv", "--bounding-set=-setuid", *words)
        result.expect(1, saying="SETUID")
        self.assertEqual(sessions(self.ann), self.all_sessions)

    def test_with_one_home_a_users_policy_names_no_path_outside_it(self) -> None:
        outside = self.disk / "outside"
        outside.mkdir()
        (self.ann.path / "link").symlink_to(outside)
        (self.ann.path / "dangling").symlink_to(outside / "later")
        settings = {
            "archive-dir": "~/link",
            "backup-dir": "../../..",
            "metrics-file": "~/../outside",
            "db": "~/new/../../outside",
            "tmp-dir": "~/link/x",
            "data-dir": "~/dangling/x",
            "config-dir": "~/link",
            "state-dir": "~/link/x",
            "scratch-dir": "../../..",
        }
        for key, path in settings.items():
            set_policy(self.ann, f"older-than = '30d'\n{key} = '{path}'")
            self.ann.janitor("clean").expect(1, saying=rf"line\s+2:\s+{key}\s+is\s+outside")
        self.assertEqual(list(outside.iterdir()), [])
        set_policy(self.ann, "older-than = '30d'\narchive-dir = '~/vault'")
        self.ann.janitor("clean").expect(0)
        self.assert_cleaned(self.ann)
