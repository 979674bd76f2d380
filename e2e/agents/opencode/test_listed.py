"""OpenCode's own list has a session that was restored or moved, in each kind of folder."""

import shutil
import unittest
from functools import partial
from typing import ClassVar

from e2e.agents.opencode.folders import (
    GREETING,
    Kind,
    Sessions,
    add_remote,
    begin,
    git,
    in_folder,
    make_folder,
)
from e2e.agents.opencode.home import Home
from e2e.harness.model import shared_model
from e2e.releases import OPENCODE_1_3, OPENCODE_1_19, OPENCODE_2_2, Release


class EveryRelease(unittest.TestCase):
    release: ClassVar[Release]

    def setUp(self) -> None:
        self.home = Home(self.release)
        self.code = self.home.sandbox.project.with_name("code")
        self.tops = {kind: make_folder(self.home, kind, self.code / kind.value) for kind in Kind}
        self.folders = list(self.tops.values())
        # Below the top of a checkout, the list also goes by a session's path.
        self.folders.append(self.tops[Kind.WITH_REMOTE] / "web")
        self.folders[-1].mkdir()

    def findings(self) -> list[str]:
        return [finding["kind"] for finding in self.home.janitor.json("doctor")["findings"]]

    def assert_listed_and_resumed(self, sessions: Sessions) -> None:
        with self.home.serving() as api:
            for folder, session in sessions.items():
                with self.subTest(folder=folder.name):
                    client = in_folder(api, folder)
                    self.assertIn(session, client.listed())
                    sent = shared_model().during(partial(client.send, session, "What next?"))
                    self.assertIn(GREETING, str(sent))
        self.assertEqual(self.findings(), [])

    def test_restored_from_an_early_release(self) -> None:
        self.home.release = OPENCODE_1_3
        self.home.write_config()
        with self.home.serving() as api:
            sessions = begin(api, self.folders)
        self.home.janitor.run("delete", "--yes", *sessions.values())
        self.home.release = self.release
        with self.home.serving() as api:
            for folder in self.folders:
                in_folder(api, folder).listed()
        self.assertEqual(self.findings(), [])

        # The database alone has to tell, as in a container.
        away = self.code.rename(self.code.with_name("away"))
        self.home.janitor.run("restore", *sessions.values())
        away.rename(self.code)

        self.assert_listed_and_resumed(sessions)

    def test_restored_after_a_change_that_opencode_has_not_seen(self) -> None:
        with self.home.serving() as api:
            sessions = begin(api, self.folders)
        self.assertEqual(self.findings(), [])
        self.home.janitor.run("delete", "--yes", *sessions.values())
        add_remote(self.home, self.tops[Kind.WITHOUT_REMOTE])

        self.home.janitor.run("restore", *sessions.values())

        self.assert_listed_and_resumed(sessions)

    def test_moved(self) -> None:
        with self.home.serving() as api:
            sessions = begin(api, self.folders)
        new = self.code.with_name("harbour")

        # The new folder is out of sight, as in a container.
        self.home.janitor.run("relocate", str(self.code), str(new), "--yes")
        self.code.rename(new)

        self.assert_listed_and_resumed(
            {new / folder.relative_to(self.code): session for folder, session in sessions.items()}
        )

    def test_restored_after_a_move(self) -> None:
        with self.home.serving() as api:
            staying = begin(api, self.folders)
            sessions = begin(api, self.folders)
        self.home.janitor.run("delete", "--yes", *sessions.values())
        new = self.code.rename(self.code.with_name("harbour"))
        self.home.janitor.run("relocate", str(self.code), str(new), "--yes")

        self.home.janitor.run("restore", *sessions.values())

        for each in (staying, sessions):
            self.assert_listed_and_resumed(
                {new / folder.relative_to(self.code): session for folder, session in each.items()}
            )

    def test_doctor_finds_what_a_new_project_hides(self) -> None:
        with self.home.serving() as api:
            sessions = begin(api, self.folders)
        # A fresh clone of a renamed remote, a history begun anew, and a repository further up.
        with_remote = self.tops[Kind.WITH_REMOTE]
        (with_remote / ".git/opencode").unlink(missing_ok=True)
        git(self.home, with_remote, "remote", "set-url", "origin", "https://example.invalid/b/c")
        shutil.rmtree(self.tops[Kind.WITHOUT_REMOTE] / ".git")
        git(self.home, self.tops[Kind.WITHOUT_REMOTE], "init")
        git(self.home, self.tops[Kind.WITHOUT_REMOTE], "commit", "--allow-empty", "--message=Anew")
        git(self.home, self.code, "init")
        git(self.home, self.code, "commit", "--allow-empty", "--message=All")
        with self.home.serving() as api:
            hidden = {it for at, it in sessions.items() if it not in in_folder(api, at).listed()}
        self.assertGreaterEqual(len(hidden), 3)

        away = self.code.rename(self.code.with_name("away"))
        findings = self.home.janitor.json("doctor")["findings"]
        named = {session["id"] for finding in findings for session in finding["sessions"]}
        self.assertEqual(named, hidden)
        for finding in findings:
            self.home.janitor.run(*finding["command"].split()[1:4], "--yes")
        away.rename(self.code)

        self.assert_listed_and_resumed(sessions)


class Listed1_19(EveryRelease):
    release = OPENCODE_1_19


class Listed2_2(EveryRelease):
    release = OPENCODE_2_2


# The base has no release of its own to run with.
del EveryRelease
