"""The leftovers that real releases make are recognised, and the releases work without them."""

import os
import time
import unittest
from pathlib import Path

from e2e.agents.opencode.conversations import USERS_FILE, Conversation, rewritten_file
from e2e.agents.opencode.home import Home
from e2e.harness.registry import Registry
from e2e.harness.waiting import wait_until
from e2e.releases import OPENCODE_1_3, OPENCODE_1_19, OPENCODE_2_2, Release

DAY_SECONDS = 24 * 60 * 60

# It passes for Java 21, and as a language server it writes an index and ends.
STAND_IN_FOR_JAVA = """#!/bin/sh
[ "$1" = -version ] && echo 'openjdk version "21.0.1"' >&2 && exit
while [ "$1" != -data ]; do shift; done
echo index >"$2/index.db"
"""


def make_old(top: Path, days: int) -> None:
    then = time.time() - days * DAY_SECONDS
    for path in (top, *top.rglob("*")):
        os.utime(path, (then, then), follow_symlinks=False)


def clean_caches(home: Home) -> None:
    home.janitor.run("clean", "--caches", "--tmp-dir", str(home.sandbox.tmp))


class StaleLock(unittest.TestCase):
    def test_on_1_19(self) -> None:
        self.assert_undo_works_afterwards(OPENCODE_1_19, works_with_lock=False)

    def test_on_2_2(self) -> None:
        self.assert_undo_works_afterwards(OPENCODE_2_2, works_with_lock=True)

    def assert_undo_works_afterwards(self, release: Release, works_with_lock: bool) -> None:
        home = Home(release)
        with home.serving() as api:
            Conversation.begin(api, "Before the crash").write("piers.txt", "north pier\n")
        (index,) = home.snapshot_dir.glob("*/*/index")
        lock = index.with_name("index.lock")
        lock.touch()
        make_old(lock, days=3)
        self.assertEqual(self.does_undo_restore(home, "with the lock\n"), works_with_lock)

        home.janitor.run("clean", "--snapshots", "enable")

        self.assertFalse(lock.exists())
        self.assertTrue(self.does_undo_restore(home, "without the lock\n"))

    def does_undo_restore(self, home: Home, text: str) -> bool:
        file = home.sandbox.project / USERS_FILE
        file.write_text(text)
        with home.serving() as api:
            chat = Conversation.begin(api, "After the crash")
            rewritten_file(chat)
            chat.undo_from(0)
        return file.exists() and file.read_text() == text


class TempFolder(unittest.TestCase):
    def test_the_libraries_of_1_3_go(self) -> None:
        home = Home(OPENCODE_1_3)
        with home.serving() as api:
            Conversation.begin(api, "Tides").say("Good morning.")
        self.assertNotEqual(list(home.sandbox.tmp.glob(".*-0000000*")), [])

        clean_caches(home)

        self.assertEqual(list(home.sandbox.tmp.glob(".*-0000000*")), [])

    def test_the_folder_that_1_19_gives_the_java_server_goes(self) -> None:
        home = Home(OPENCODE_1_19)
        home.write_config({"lsp": True}, "config.json")
        plugins = home.sandbox.home / ".cache/opencode/bin/jdtls/plugins"
        plugins.mkdir(parents=True)
        (plugins / "org.eclipse.equinox.launcher_1.jar").touch()
        java = home.sandbox.root / "java"
        java.write_text(STAND_IN_FOR_JAVA)
        java.chmod(0o755)
        home.environment["PATH"] = f"{java.parent}:/usr/bin:/bin"
        (home.sandbox.project / "build.gradle").touch()
        (home.sandbox.project / "Ferry.java").write_text("class Ferry {}\n")
        with home.serving() as api:
            Conversation.begin(api, "Java").say("Look.", api.file_tool("read", "Ferry.java"))
            wait_until(lambda: list(home.sandbox.tmp.glob("*/index.db")), "the server to start")
        (index,) = home.sandbox.tmp.glob("*/index.db")
        make_old(home.sandbox.tmp, days=2)

        clean_caches(home)

        self.assertFalse(index.parent.exists())
        self.assertNotEqual(list(home.sandbox.tmp.glob(".bun-*")), [])


class Packages(unittest.TestCase):
    def test_2_2_loads_its_plugin_offline_without_the_superseded_generation(self) -> None:
        home = Home(OPENCODE_2_2)
        registry = Registry("@pier/kit")
        del home.environment["OPENCODE_PURE"]
        home.environment["npm_config_registry"] = registry.url
        home.write_config({"plugins": [registry.package]}, "opencode.jsonc")
        loaded = home.sandbox.root / "loaded"

        def plugin(version: str) -> str:
            note = f"(await import('node:fs')).writeFileSync('{loaded}', '{version}')"
            return f"{note}; export default {{ id: 'kit', setup() {{}} }}"

        def await_loading(version: str) -> None:
            wait_until(lambda: loaded.exists() and loaded.read_text() == version, version)

        registry.publish("1.0.0", plugin("1.0.0"))
        with home.serving() as api:
            Conversation.begin(api, "Plugins").say("Good morning.")
            await_loading("1.0.0")
            for version in ("2.0.0", "3.0.0"):
                registry.publish(version, plugin(version))
                api.request("POST /api/plugin/update", {"targets": [registry.package]})
                await_loading(version)
        registry.close()
        package = home.sandbox.home / ".cache/opencode/npm/@pier/kit@latest"
        # A generation is named by its time, so this is what they look like a month later.
        for generation in sorted(package.iterdir()):
            generation.rename(package / str(int(generation.name) - 30 * DAY_SECONDS * 1000))
        make_old(package, days=30)
        _oldest, *newest_two = sorted(package.iterdir())

        clean_caches(home)

        self.assertEqual(len(newest_two), 2)
        self.assertEqual(sorted(package.iterdir()), newest_two)
        loaded.unlink()
        with home.serving() as api:
            Conversation.begin(api, "Offline").say("Good morning.")
            await_loading("3.0.0")
