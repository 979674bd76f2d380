"""Where the suite finds its inputs."""

import os
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]

# Neither variable starts with JANITOR_, because the product reads those as options.
CACHE = Path(os.environ.get("E2E_CACHE", REPOSITORY / "target/e2e")).resolve()
BINARY = Path(
    os.environ.get(
        "E2E_BINARY", REPOSITORY / "target/x86_64-unknown-linux-musl/release/opencode-janitor"
    )
).resolve()
