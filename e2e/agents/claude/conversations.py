"""The sessions that every Claude Code home holds."""

from e2e.agents.claude.driver import CONTEXT_IS_FULL, Claude, bash, summary
from e2e.harness.model import Say, UseTool

# Only the output of the command holds this text.
OLD_OUTPUT = "marker-999"
LONG_OUTPUT = bash("seq -f marker-%g 1000")
SPILLED_OUTPUT = bash("seq 40000")


def record(claude: Claude) -> dict[str, str]:
    """The id of each scene's session."""
    write = UseTool("Write", {"file_path": str(claude.sandbox.project / "a.txt"), "content": "a"})
    twice = claude.start("Compacted twice", "First prompt", LONG_OUTPUT, write, SPILLED_OUTPUT)
    claude.resume(twice, "Second prompt", Say("Second answer."))
    claude.resume(twice, "/compact", summary("First summary."))
    claude.resume(twice, "Third prompt", bash("echo third"), Say("Third answer.", CONTEXT_IS_FULL))
    claude.resume(twice, "Fourth prompt", summary("Second summary."), Say("Fourth answer."))

    fork = claude.fork(twice, "First prompt of the fork", LONG_OUTPUT)
    claude.resume(fork, "/compact", summary("The fork's summary, with nothing after it."))

    task = {"description": "A subtask", "prompt": "The subtask", "run_in_background": False}
    answer = Say("The subagent's answer.")
    delegating = claude.start("Delegating", "Delegate this", UseTool("Agent", task), answer)
    return {"compacted_twice": twice, "fork": fork, "delegating": delegating}
