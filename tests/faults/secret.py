"""A secret that was pasted into a session, and the files that have it."""

import json
import shutil
import subprocess

from faults.home import Home, read_log

SECRET = "sk-9f8e7d6c5b4a"
PROMPT_HISTORY = ".local/state/opencode/prompt-history.jsonl"


def leak_secret(home: Home) -> str:
    """Spreads it over the home, and deletes its session along with others. Returns the id."""
    oldest = "SELECT id FROM session WHERE parent_id IS NULL ORDER BY time_updated LIMIT 2"
    session, neighbour = home.column(oldest)
    home.column(f"UPDATE session SET title = 'Deploy with {SECRET}' WHERE id = '{session}'")
    home.janitor("clean", "--only", "database").expect(0)
    shutil.copy(home.database, home.own / "opencode.db.20200101-000000-000.replaced")

    line = f"command={SECRET}\n".encode()
    with (home.data / "log/opencode.log").open("ab") as log:
        log.write(line)
    rotated = home.data / "log/opencode.20200101-000000-000.log.zst"
    rotated.write_bytes(subprocess.check_output(["zstd"], input=line))
    history = home.path / PROMPT_HISTORY
    history.parent.mkdir(parents=True, exist_ok=True)
    history.write_text("".join(f"{json.dumps({'input': it})}\n" for it in ("Stays", SECRET)))

    home.janitor("delete", "--yes", session, neighbour).expect(0)
    return session


def holders_of_secret(home: Home) -> list[str]:
    files = (file for file in home.path.rglob("*") if file.is_file())
    return sorted(file.name for file in files if SECRET.encode() in read_log(file))
