"""One day of work that a real release has recorded, and its repetition day after day.

The janitor goes by the real clock. So a day passes by making everything in the home a day older.
"""

import os
import re
import sqlite3
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from e2e.agents.opencode.conversations import Conversation, hold, spilled_output, subagent
from e2e.agents.opencode.home import Home
from e2e.harness.model import Say
from e2e.harness.paths import REPOSITORY

DAY_SECONDS = 24 * 60 * 60
DAY_MILLISECONDS = DAY_SECONDS * 1000

# The ids of a day's rows and files end in the number of that day.
DAY_MARK = "@DAY@"
ID_WITHOUT_ITS_END = re.compile(r"\b([a-z]{2,4}_[0-9a-f]{12}[0-9A-Za-z]{9})[0-9A-Za-z]{5}\b")


def passages(length: int) -> Iterator[str]:
    """Real code and comments that never repeat, so that they compress as a user's would."""
    text = "".join(file.read_text() for file in sorted(REPOSITORY.glob("src/**/*.rs")))
    for start in range(0, len(text), length):
        yield text[start : start + length] + "\n"


TEXTS = passages(6000)


def next_text(passage_count: int) -> str:
    return "".join(next(TEXTS) for _ in range(passage_count))


def rework(chat: Conversation, name: str) -> None:
    """Writes a file of 36 kB, reads it, and replaces a third of it."""
    kept, old, new = next_text(4), next_text(2), next_text(2)
    chat.write(name, kept + old)
    chat.say(
        f"Rework the end of {name}.",
        chat.api.file_tool("read", name),
        chat.api.file_tool("edit", name, oldString=old, newString=new),
        Say(next_text(1)),
    )


def long_task(chat: Conversation) -> None:
    rework(chat, "first.txt")
    chat.discuss("tests")
    chat.compact()
    rework(chat, "second.txt")


def question(chat: Conversation) -> None:
    chat.say(f"What does this do?\n{next_text(1)}", Say(next_text(1)))


SCENES = (long_task, question, subagent, spilled_output)


def marked(text: str) -> str:
    return ID_WITHOUT_ITS_END.sub(rf"\1{DAY_MARK}", text)


def of_day(text: str, day: int) -> str:
    return text.replace(DAY_MARK, f"{day:05}")


def day_of(session: str) -> int:
    return int(session[-len(DAY_MARK) :])


class Workday:
    """Records the day, and takes it out of the home again, which is then ready for day 1."""

    def __init__(self, home: Home) -> None:
        self.home = home
        with home.serving() as api:
            self.sessions = [marked(session) for session in hold(api, SCENES).values()]
        self.session_table = "session" if home.release.number < (2,) else "session_v2"
        self.rows = {table: self._take_rows(table) for table in home.database.table_names()}
        self.files = dict(self._take_files())

    def _take_rows(self, table: str) -> list[dict[str, Any]]:
        """The rows that belong to sessions, with their ids marked."""
        taken = []
        with self.home.database.transaction() as connection:
            connection.row_factory = sqlite3.Row
            for row in connection.execute(f'SELECT * FROM "{table}"').fetchall():
                copy = with_texts(dict(row), marked)
                # A blob has no id of a session, and is shared by all that have its content.
                if copy != dict(row) or "blob" in table:
                    taken.append(copy)
            if taken:
                connection.execute(f'DELETE FROM "{table}"')
        return taken

    def _take_files(self) -> Iterator[tuple[str, bytes]]:
        """The logs, the spilled output and the stored diffs."""
        for folder in ("log", "tool-output", "shell", "storage/session_diff"):
            for file in sorted((self.home.data_dir / folder).rglob("*")):
                if file.is_file():
                    yield marked(str(file)), file.read_bytes()
                    file.unlink()

    def add(self, day: int, days_left: int) -> None:
        """Messages get the dates that they have at the end, so that only sessions have to age."""
        with self.home.database.transaction() as connection:
            for table, rows in self.rows.items():
                age = 0 if table == self.session_table else days_left * DAY_MILLISECONDS
                for row in rows:
                    copy = with_texts(row, lambda text: of_day(text, day))
                    for column in {"time_created", "time_updated"} & copy.keys():
                        copy[column] -= age
                    insert(connection, table, copy)
        started = time.strftime(
            "%Y-%m-%dT%H%M%S", time.gmtime(time.time() - days_left * DAY_SECONDS)
        )
        for name, content in self.files.items():
            # 1.3 names each log by its start. Later releases append to one log.
            path = Path(re.sub(r"[\d-]{10}T\d{6}(?=\.log$)", started, of_day(name, day)))
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                file.write(content)

    def let_a_day_pass(self) -> None:
        with self.home.database.transaction() as connection:
            connection.execute(
                f"UPDATE {self.session_table} "
                "SET time_created = time_created - ?1, time_updated = time_updated - ?1",
                [DAY_MILLISECONDS],
            )
        for path, stat in entries(self.home.sandbox.home):
            os.utime(path, (stat.st_atime, stat.st_mtime - DAY_SECONDS))

    def days_in_database(self) -> list[int]:
        """The days of which every conversation is there."""
        present = set(self.home.database.column(f"SELECT id FROM {self.session_table}"))
        return self.whole_days(present)

    def whole_days(self, sessions: set[str]) -> list[int]:
        days = sorted({day_of(session) for session in sessions})
        return [day for day in days if sessions.issuperset(self.sessions_of(day))]

    def sessions_of(self, day: int) -> list[str]:
        return [of_day(session, day) for session in self.sessions]


def with_texts(row: dict[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    return {name: change(it) if isinstance(it, str) else it for name, it in row.items()}


def insert(connection: sqlite3.Connection, table: str, row: dict[str, Any]) -> None:
    verb = "INSERT OR IGNORE" if "blob" in table else "INSERT"
    columns = ", ".join(f'"{column}"' for column in row)
    slots = ", ".join("?" * len(row))
    connection.execute(f'{verb} INTO "{table}" ({columns}) VALUES ({slots})', list(row.values()))


def entries(folder: Path | str) -> Iterator[tuple[str, os.stat_result]]:
    """Every file and folder below `folder`."""
    with os.scandir(folder) as listing:
        for entry in listing:
            yield entry.path, entry.stat(follow_symlinks=False)
            if entry.is_dir(follow_symlinks=False):
                yield from entries(entry.path)
