"""The conversations of a recorded home. Each has a shape that careless cleaning breaks."""

from collections.abc import Callable, Iterable
from typing import Self

from e2e.agents.opencode.api import Api
from e2e.harness.model import Refuse, Reply, Say, shared_model

USERS_FILE = "timetable.csv"
USERS_TEXT = "".join(f"ferry {n},{6 + n // 6:02}:{n % 6}0\n" for n in range(90))
AGENTS_TEXT = USERS_TEXT.replace("ferry", "night boat")

GREY_DOT = (
    "data:image/png;base64,"
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg=="
)

# 2.x accepts a summary only with the headings that it asked for.
SUMMARY = Say(
    "## Objective\nPublish the winter timetable.\n\n"
    "## Important Details\nThe north pier closes at dusk.\n\n"
    "## Work State\nThe crossings are listed.\n\n"
    "## Next Move\nCheck the tides.\n\n"
    f"## Relevant Files\n{USERS_FILE}"
)


class Conversation:
    def __init__(self, api: Api, session: str) -> None:
        self.api = api
        self.session = session

    @classmethod
    def begin(cls, api: Api, title: str) -> Self:
        return cls(api, api.new_session(title))

    def say(self, text: str, *replies: Reply, png_uri: str | None = None) -> None:
        shared_model().during(lambda: self.api.send(self.session, text, png_uri), *replies)

    def discuss(self, *topics: str) -> None:
        """Long turns, so that a compaction's tail holds only the last."""
        for topic in topics:
            self.say(f"About {topic}. " + f"Mind the {topic} when the wind turns. " * 70)

    def write(self, name: str, text: str) -> None:
        self.say(f"Write {name}.", self.api.file_tool("write", name, content=text))

    def compact(self, reply: Reply = SUMMARY) -> None:
        shared_model().during(lambda: self.api.compact(self.session), reply)

    def undo_from(self, prompt: int) -> None:
        self.api.undo(self.session, self.api.prompts(self.session)[prompt])


def spilled_output(chat: Conversation) -> None:
    chat.say("List the tickets.", chat.api.shell_tool("seq --format='ticket %g' 9000"))


def rewritten_file(chat: Conversation) -> None:
    chat.say(
        "Rename the boats.",
        chat.api.file_tool("read", USERS_FILE),
        chat.api.file_tool("write", USERS_FILE, content=AGENTS_TEXT),
    )


def compacted(chat: Conversation) -> None:
    chat.say("This is the buoy.", png_uri=GREY_DOT)
    chat.discuss("tides", "moorings", "fog")
    chat.compact()
    chat.say("Which pier was it?")


def compacted_again(chat: Conversation) -> None:
    chat.discuss("fares", "permits")
    chat.compact()
    chat.discuss("crews", "rosters")
    chat.compact()


def refused_compaction(chat: Conversation) -> None:
    chat.discuss("engines", "fuel", "spares")
    chat.compact(Refuse())


def subagent(chat: Conversation) -> None:
    chat.say("Get a second opinion.", chat.api.subagent_tool("Count the crossings"))


def undone_compaction(chat: Conversation) -> None:
    chat.discuss("ropes", "paint", "anchors")
    chat.compact()
    chat.undo_from(1)


def undone_write(chat: Conversation) -> None:
    chat.say("We need a list of piers.")
    chat.write("piers.txt", "".join(f"pier {n}\n" for n in range(200)))
    chat.undo_from(-1)


SCENES: tuple[Callable[[Conversation], None], ...] = (
    spilled_output,
    rewritten_file,
    compacted,
    compacted_again,
    refused_compaction,
    subagent,
    undone_compaction,
    undone_write,
)


def hold(api: Api, scenes: Iterable[Callable[[Conversation], None]]) -> dict[str, str]:
    """Session ids by the name of their scene."""
    sessions = {}
    for scene in scenes:
        chat = Conversation.begin(api, f"Färja ⛴ '{scene.__name__}'")
        scene(chat)
        sessions[scene.__name__] = chat.session
    return sessions


def hold_all(api: Api) -> dict[str, str]:
    sessions = hold(api, SCENES)
    return sessions | {"fork": api.fork(sessions["compacted"])}
