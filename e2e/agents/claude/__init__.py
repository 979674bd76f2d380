"""Claude Code: its command line, its recorded homes and their tests."""
