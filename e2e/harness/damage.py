"""Seeded damage to an SQLite file, and which of its rows that damage leaves whole."""

import sqlite3
import struct
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice, product
from random import Random

from e2e.harness.database import Database, Row

PAGE = 4096
SECTOR = 512


@dataclass(frozen=True)
class Page:
    number: int
    tree: str
    kind: str
    is_index: bool

    @property
    def start(self) -> int:
        return (self.number - 1) * PAGE


@dataclass(frozen=True)
class StoredRow:
    table: str
    values: Row
    session: str | None
    pages: frozenset[int]
    """Its leaf and its overflow pages."""


class Map:
    """Where everything is in a sound file, as SQLite's own `dbstat` says."""

    def __init__(self, database: Database) -> None:
        database.column("PRAGMA wal_checkpoint(TRUNCATE)")
        self.image = database.path.read_bytes()
        indexes = set(database.column("SELECT name FROM sqlite_schema WHERE type = 'index'"))
        tables = database.table_names()
        with database.transaction() as connection:
            listed = connection.execute("SELECT pageno, name, pagetype FROM dbstat")
            self.pages = [
                Page(number, tree, kind, tree in indexes) for number, tree, kind in listed
            ]
            self.rows = [row for table in tables for row in _rows_of(connection, table)]

    def changed_pages(self, image: bytes) -> set[int]:
        spans = {page.number: slice(page.start, page.start + PAGE) for page in self.pages}
        return {number for number, span in spans.items() if image[span] != self.image[span]}


def _rows_of(connection: sqlite3.Connection, table: str) -> Iterator[StoredRow]:
    query = "SELECT path, pageno, pagetype, ncell FROM dbstat WHERE name = ? ORDER BY path"
    pages = connection.execute(query, [table]).fetchall()
    overflow = defaultdict(set)
    for path, number, kind, _ in pages:
        if kind == "overflow":
            overflow[path.partition("+")[0]].add(number)
    connection.text_factory = bytes
    cursor = connection.execute(f'SELECT * FROM "{table}" ORDER BY rowid')
    rows, names = iter(cursor.fetchall()), [column[0] for column in cursor.description]
    connection.text_factory = str
    owner = "id" if table in ("session", "session_v2") else "session_id"
    for path, number, kind, cells in pages:
        for cell, row in enumerate(islice(rows, cells if kind == "leaf" else 0)):
            session = row[names.index(owner)].decode() if owner in names else None
            yield StoredRow(
                table, row, session, frozenset({number, *overflow[f"{path}{cell:03x}"]})
            )


Harm = Callable[[bytearray, Page, Random], None]


def zeros(image: bytearray, page: Page, dice: Random) -> None:
    image[page.start : page.start + PAGE] = bytes(PAGE)


def noise(image: bytearray, page: Page, dice: Random) -> None:
    image[page.start : page.start + PAGE] = dice.randbytes(PAGE)


def torn_write(image: bytearray, page: Page, dice: Random) -> None:
    written = dice.randrange(SECTOR, PAGE, SECTOR)
    image[page.start + written : page.start + PAGE] = bytes(PAGE - written)


def bad_sector(image: bytearray, page: Page, dice: Random) -> None:
    start = page.start + dice.randrange(0, PAGE, SECTOR)
    image[start : start + SECTOR] = dice.randbytes(SECTOR)


def flipped_bits(image: bytearray, page: Page, dice: Random) -> None:
    """In the page's head, which says where its cells are."""
    for offset in dice.sample(range(24), 3):
        image[page.start + offset] ^= 1 << dice.randrange(8)


def misdirected_write(image: bytearray, page: Page, dice: Random) -> None:
    other = dice.randrange(PAGE, len(image), PAGE)
    image[page.start : page.start + PAGE] = image[other : other + PAGE]


def pointer_to_itself(image: bytearray, page: Page, dice: Random) -> None:
    offset = 0 if page.kind == "overflow" else 8 + (100 if page.number == 1 else 0)
    struct.pack_into(">I", image, page.start + offset, page.number)


def pointer_to_anywhere(image: bytearray, page: Page, dice: Random) -> None:
    offset = 0 if page.kind == "overflow" else 8 + (100 if page.number == 1 else 0)
    struct.pack_into(">I", image, page.start + offset, dice.randrange(2 * len(image) // PAGE))


def lost_extent(image: bytearray, page: Page, dice: Random) -> None:
    end = min(page.start + dice.randrange(2, 17) * PAGE, len(image))
    image[page.start : end] = bytes(end - page.start)


def scattered_zeros(image: bytearray, page: Page, dice: Random) -> None:
    for start in [page.start, *dice.sample(range(PAGE, len(image), PAGE), 5)]:
        image[start : start + PAGE] = bytes(PAGE)


def with_the_header(image: bytearray, page: Page, dice: Random) -> None:
    zeros(image, page, dice)
    image[:100] = dice.choice([bytes(100), dice.randbytes(100)])


def with_a_header_field(image: bytearray, page: Page, dice: Random) -> None:
    noise(image, page, dice)
    offset = dice.choice([16, 18, 20, 28, 32, 36, 44, 52, 56])
    image[offset : offset + 4] = dice.randbytes(4)


def with_the_end_cut_off(image: bytearray, page: Page, dice: Random) -> None:
    zeros(image, page, dice)
    del image[-dice.randrange(1, len(image) // 4) :]


HARMS: tuple[Harm, ...] = (
    *(zeros, noise, torn_write, bad_sector, flipped_bits, misdirected_write),
    *(pointer_to_itself, pointer_to_anywhere, lost_extent, scattered_zeros),
    *(with_the_header, with_a_header_field, with_the_end_cut_off),
)
CONTENT = ("message", "part", "session_message")
TARGETS: dict[str, Callable[[Page], bool]] = {
    "messages": lambda page: page.tree in CONTENT and page.kind == "leaf",
    "sessions": lambda page: page.tree in ("session", "session_v2"),
    "a branch": lambda page: page.kind == "internal" and page.tree in CONTENT,
    "a long row": lambda page: page.kind == "overflow",
    "an index": lambda page: page.is_index,
    "the schema": lambda page: page.tree in ("sqlite_schema", "sqlite_master"),
    "what a start needs": lambda page: page.tree in ("project", "migration", "event_sequence"),
    "any page": lambda page: True,
}
KINDS = list(product(HARMS, TARGETS))


def damaged(sound: Map, harm: Harm, target: str) -> bytes:
    """The kind is the seed."""
    dice, image = Random(f"{harm.__name__} {target}"), bytearray(sound.image)
    harm(image, dice.choice(list(filter(TARGETS[target], sound.pages))), dice)
    return bytes(image)
