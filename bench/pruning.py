"""The two ways to prune the event log: ours, and the best that an expert can type."""

import sys

from bench.homes import Bench, Home
from bench.measure import Cost

REDUNDANT = """
    type IN ('message.updated.1', 'message.part.updated.1', 'session.updated.1')
    AND aggregate_id IN (
        SELECT session.id FROM session JOIN event_sequence ON aggregate_id = session.id
        WHERE workspace_id IS NULL AND owner_id IS NULL
          AND EXISTS (SELECT 1 FROM message WHERE session_id = session.id))
"""
BASELINE = f"PRAGMA secure_delete = OFF; DELETE FROM event WHERE {REDUNDANT}; VACUUM;"


def baseline(bench: Bench, home: Home) -> Cost:
    return checked(home, bench.measure(["sqlite3", "-bail", home.database, BASELINE]))


def clean(bench: Bench, home: Home, *options: str) -> Cost:
    return checked(home, bench.measure(bench.janitor(home, "clean", *options)))


def checked(home: Home, cost: Cost) -> Cost:
    """A time counts only if the work was done."""
    events = home.number(f"SELECT count(*) FROM event WHERE {REDUNDANT}")
    free_pages = home.number("PRAGMA freelist_count")
    if events or free_pages > home.number("PRAGMA page_count") / 100:
        sys.exit(f"{events} redundant events and {free_pages} free pages were left")
    return cost
