"""After `delete` and `erase`, no file has what was pasted into a session of a real agent."""

import unittest

from e2e.agents.claude.driver import Claude, bash
from e2e.agents.codex.driver import Codex, shell
from e2e.agents.opencode.conversations import Conversation
from e2e.agents.opencode.home import OFFLINE_ENVIRONMENT, Home
from e2e.agents.transcripts import backdate
from e2e.harness.janitor import Janitor
from e2e.harness.sandbox import Sandbox, files_under
from e2e.releases import CLAUDE_2_1_358, CODEX_0_177, OPENCODE_1_19, OPENCODE_2_2

KEY = "sk-4f9a7c2e1b8d"
# Nothing but the session says that this word is a secret.
PASSWORD = "opensesame"
PROMPT = f"Deploy with {KEY} and {PASSWORD}"
LONG_OUTPUT = f"seq --format='{PASSWORD} {KEY} %g' 9000"
SHORT_OUTPUT = f"echo {PASSWORD}"


def holders(sandbox: Sandbox) -> set[str]:
    contents = {file: (sandbox.home / file).read_bytes() for file in files_under(sandbox.home)}
    secrets = (KEY.encode(), PASSWORD.encode())
    return {file.name for file, data in contents.items() if any(it in data for it in secrets)}


class Erase(unittest.TestCase):
    def test_on_1_19(self) -> None:
        self.erase_from_opencode(Home(OPENCODE_1_19))

    def test_on_2_2(self) -> None:
        self.erase_from_opencode(Home(OPENCODE_2_2))

    def test_on_codex(self) -> None:
        codex = Codex(CODEX_0_177)
        other = codex.start("About the tides")
        self.erase_from(codex, codex.start(PROMPT, shell(LONG_OUTPUT)))
        self.assertIn("About the tides", str(codex.next_request(other)))

    def test_on_claude(self) -> None:
        claude = Claude(CLAUDE_2_1_358)
        other = claude.start("Tides", "About the tides")
        self.erase_from(claude, claude.start(PROMPT, PROMPT, bash(LONG_OUTPUT)))
        self.assertIn("About the tides", str(claude.next_request(other)))

    def erase_from(self, agent: Claude | Codex, session: str) -> None:
        backdate(agent.transcripts())
        self.erase(Janitor(agent.sandbox, flags=("--agent", agent.name)), session)

    def erase_from_opencode(self, home: Home) -> None:
        history = home.sandbox.home / ".local/state/opencode/prompt-history.jsonl"
        with home.serving() as api:
            other = Conversation.begin(api, "Tides")
            other.say("About the tides", api.shell_tool("seq 20000"))
            chat = Conversation.begin(api, PROMPT)
            chat.say(PROMPT, api.shell_tool(LONG_OUTPUT), api.shell_tool(SHORT_OUTPUT))
            connect = "attach" if home.release.number < (2,) else "--server"
            command = [str(home.release.executable), connect, api.url, "--session", chat.session]
            with home.sandbox.terminal(command, OFFLINE_ENVIRONMENT) as terminal:
                terminal.await_words("Understood")
                terminal.press(PASSWORD)
                terminal.await_words(PASSWORD[-1])
                terminal.press("\r")
                terminal.wait_until(
                    lambda: history.exists() and len(api.prompts(chat.session)) == 2, "the prompt"
                )
        self.assertLessEqual({"opencode.log", history.name}, holders(home.sandbox))
        outputs = [*home.data_dir.glob("tool-output/*"), *home.data_dir.glob("shell/*/*")]
        of_other = [file for file in outputs if PASSWORD not in file.read_text()]

        self.erase(home.janitor, chat.session)

        self.assertTrue(of_other and all(file.exists() for file in of_other))
        with home.serving() as api:
            self.assertEqual(api.listed(), {other.session})
            api.send(other.session, "What next?")

    def erase(self, janitor: Janitor, session: str) -> None:
        janitor.run("delete", "--yes", session)
        self.assertNotEqual(holders(janitor.sandbox), set())

        erased = janitor.json("erase", "--yes", session)

        self.assertEqual(holders(janitor.sandbox), set())
        # Codex keeps the id in a database that the janitor never opens.
        kinds = {place["kind"] for place in erased["places"]}
        self.assertLessEqual(kinds, {"snapshots", "id"}, erased)
