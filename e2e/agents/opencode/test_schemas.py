"""The schemas that a repair falls back on, and the tests build on, are the real releases' own."""

import sqlite3
import unittest
from contextlib import closing

from e2e.agents.opencode.home import Home
from e2e.harness.database import Row
from e2e.harness.paths import REPOSITORY
from e2e.releases import OPENCODE_1_3, OPENCODE_1_15, OPENCODE_1_19, OPENCODE_2_2, Release

SCHEMAS = REPOSITORY / "src/agents/opencode/salvage/schemas"
OF_EACH_TABLE = (
    "pragma_table_xinfo(own.name) it",
    "pragma_foreign_key_list(own.name) it",
    "pragma_index_list(own.name) list, pragma_index_xinfo(list.name) it",
)


def structure(connection: sqlite3.Connection) -> set[Row]:
    """What the statements mean, however they are quoted and spaced."""
    queries = [
        f"SELECT own.name, it.* FROM sqlite_schema own, {source} WHERE own.type = 'table'"
        for source in OF_EACH_TABLE
    ]
    queries.append("SELECT type, name, tbl_name, sql LIKE 'CREATE UNIQUE%' FROM sqlite_schema")
    return {row for query in queries for row in connection.execute(query)}


class Schemas(unittest.TestCase):
    def check(self, name: str, migrations: int, *releases: Release) -> None:
        home = Home(releases[0])
        for home.release in releases:
            with home.serving():
                pass
        with closing(sqlite3.connect(":memory:")) as known, home.database.transaction() as real:
            known.executescript((SCHEMAS / f"{name}.sql").read_text())
            self.assertEqual(structure(known), structure(real))
        if migrations:
            listed = (SCHEMAS / "migrations.txt").read_text().split()[:migrations]
            self.assertEqual(set(listed), set(home.database.column("SELECT id FROM migration")))

    def test_1_3(self) -> None:
        self.check("1.3", 0, OPENCODE_1_3)

    def test_1_15(self) -> None:
        self.check("1.15", 0, OPENCODE_1_15)

    def test_1_19(self) -> None:
        self.check("1.19", 38, OPENCODE_1_19)

    def test_2_2(self) -> None:
        self.check("2.2", 59, OPENCODE_2_2)

    def test_upgraded(self) -> None:
        self.check("upgraded", 59, OPENCODE_1_19, OPENCODE_2_2)
