"""The threads that every Codex home holds."""

from e2e.agents.codex.driver import CONTEXT_IS_FULL, Codex, shell
from e2e.harness.model import Say

# Only the output of the command holds this text.
OLD_OUTPUT = "marker-2999"
LONG_OUTPUT = shell("seq -f marker-%g 3000")


def record(codex: Codex) -> dict[str, str]:
    """The id of each scene's thread."""

    def compacted(name: str) -> str:
        thread = codex.start(f"First prompt of {name}", LONG_OUTPUT, Say("First answer."))
        codex.resume(thread, "Second prompt", Say("Second answer.", CONTEXT_IS_FULL))
        codex.resume(thread, "Third prompt", Say("First summary."), Say("Third answer."))
        return thread

    threads = {"plain": codex.start("Never compacted", LONG_OUTPUT)}

    threads["compacted_twice"] = twice = compacted("compacted_twice")
    in_mid_turn = shell("echo fills the context", CONTEXT_IS_FULL)
    codex.resume(twice, "Fourth prompt", in_mid_turn, Say("Second summary."), Say("Fourth answer."))

    threads["compacted_last"] = last = codex.start("Compacted by hand", LONG_OUTPUT)
    codex.resume(last, "Second prompt")
    codex.compact(last, "A summary with nothing after it.")

    threads["forked"] = compacted("forked")
    threads["fork"] = fork = codex.fork(threads["forked"])
    codex.resume(fork, "First prompt of the fork", LONG_OUTPUT)
    codex.resume(fork, "Second prompt of the fork")
    codex.compact(fork, "The fork's summary.")

    threads["reverted"] = compacted("reverted")
    codex.revert_last_turn(threads["reverted"])

    threads["delegating"], threads["subagent"] = codex.delegate("Delegate this", "The subtask")
    codex.resume(threads["subagent"], "More for the subagent", Say("Done.", CONTEXT_IS_FULL))
    codex.resume(threads["subagent"], "Yet more", Say("The subagent's summary."))
    return threads
