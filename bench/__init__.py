"""The benchmark: the static binary and `sqlite3`, in turn, on generated homes."""
