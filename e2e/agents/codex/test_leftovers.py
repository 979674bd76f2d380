"""What the real Codex abandons goes, and what it has installed stays."""

import unittest

from e2e.agents.codex.driver import ENVIRONMENT, Codex
from e2e.agents.plugins import PLUGIN, SKILL, UNREACHABLE, cloning, write_marketplace
from e2e.agents.transcripts import STRONGEST, backdate
from e2e.harness.janitor import Janitor
from e2e.releases import CODEX_0_177

URL = "https://localhost/harbour.git"


class Codex0_177(unittest.TestCase):
    def test_plugins_and_resume_after_the_strongest_policy(self) -> None:
        codex = Codex(CODEX_0_177)
        sandbox, config = codex.sandbox, codex.folder / "config.toml"
        plugin = [str(codex.release.executable), "plugin"]
        janitor = Janitor(sandbox, flags=("--agent", "codex", "--tmp-dir", str(sandbox.tmp)))
        config.write_text(config.read_text().replace("plugins = false", "plugins = true"))
        write_marketplace(sandbox.project, "1.0.0")
        sandbox.commit_project({})
        sandbox.run(["git", "config", "--global", f"url.file://{sandbox.project}.insteadOf", URL])
        sandbox.run([*plugin, "marketplace", "add", URL], ENVIRONMENT)
        # Or the next start upgrades it in the background, and may exit halfway through.
        sandbox.run([*plugin, "marketplace", "upgrade"], ENVIRONMENT)
        sandbox.run([*plugin, "add", PLUGIN], ENVIRONMENT)
        thread = codex.start("First prompt")
        listed = sandbox.run([*plugin, "list"], ENVIRONMENT).stdout
        sandbox.save("installed")
        untouched = codex.next_request(thread)
        sandbox.load("installed")
        self.assertIn("installed, enabled", listed)
        self.assertIn(SKILL, str(untouched))

        with cloning(sandbox, [*plugin, "marketplace", "add", UNREACHABLE], ENVIRONMENT):
            (clone,) = codex.folder.glob(".tmp/marketplaces/.staging/marketplace-*")
            backdate([clone, *clone.rglob("*")])
            janitor.run("clean", "--only", "caches", "--caches")
            self.assertTrue(clone.exists(), "Codex holds its lock")
        backdate(sandbox.home.rglob("*"))
        janitor.run("clean", *STRONGEST, "--keep", thread)

        self.assertFalse(clone.exists())
        self.assertEqual(sandbox.run([*plugin, "list"], ENVIRONMENT).stdout, listed)
        self.assertEqual(codex.next_request(thread), untouched)

    def test_the_hint_for_a_damaged_state_database_works(self) -> None:
        codex = Codex(CODEX_0_177)
        thread = codex.start("First prompt")
        janitor = Janitor(codex.sandbox, flags=("--agent", "codex"))
        for file in codex.folder.glob("state_5.sqlite*"):
            file.write_bytes(b"damage" * 1000)
        (notice,) = janitor.json("sessions")["notices"]
        self.assertIn("move that file away", notice["hint"])

        for file in codex.folder.glob("state_5.sqlite*"):
            file.unlink()

        self.assertIn("First prompt", str(codex.next_request(thread)))
        self.assertEqual(janitor.json("sessions")["notices"], [])
