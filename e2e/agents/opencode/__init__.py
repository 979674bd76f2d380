"""Drives the real OpenCode, and tests the janitor on the homes that it leaves."""
