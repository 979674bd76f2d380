"""What `--events block` saves while the real OpenCode runs a command that streams its output."""

from pathlib import Path

from bench.homes import Bench
from bench.table import Table
from e2e.agents.opencode.conversations import Conversation
from e2e.agents.opencode.home import Home
from e2e.releases import OPENCODE_1_19

LINES = 1500
COMMAND = f"for n in $(seq {LINES}); do echo Compiling unit $n of {LINES}; sleep 0.01; done"


def bytes_written(process: int) -> int:
    counters = dict(
        line.split(": ") for line in Path(f"/proc/{process}/io").read_text().splitlines()
    )
    return int(counters["wchar"])


def stream(events: str) -> tuple[int, int]:
    home = Home(OPENCODE_1_19)
    with home.serving() as api:
        Conversation.begin(api, "Warming up").say("Good morning.")
    home.janitor.run("clean", "--events", events)
    with home.starting() as (api, server):
        api.await_ready(server.require_running)
        before = bytes_written(server.child.pid)
        Conversation.begin(api, "A build").say("Build it.", api.shell_tool(COMMAND))
        written = bytes_written(server.child.pid) - before
    pages, page_size = (home.database.value(f"PRAGMA page_{it}") for it in ("count", "size"))
    return pages * page_size, written


def run(_: Bench) -> Table:
    table = Table(
        "A streaming command, with and without `--events block`",
        f"OpenCode {OPENCODE_1_19.version} runs one command that prints {LINES:,} lines, 10 ms "
        "apart, in a new home. Written is what its process passed to `write` calls meanwhile.",
        ["Events", "Database afterwards", "Written"],
    )
    figures = {events: stream(events) for events in ("keep", "block")}
    for events, counts in figures.items():
        table.add(f"`{events}`", *(f"{count / 1e6:.1f} MB" for count in counts))
    share = figures["block"][0] / figures["keep"][0]
    table.judge("At most a tenth of the size", f"{share:.1%}", share <= 0.1)
    return table
