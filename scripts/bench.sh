#!/usr/bin/env bash
# Builds the static binary and measures it against sqlite3 on generated homes. Prints Markdown.
#
# Usage: scripts/bench.sh [CASE...] [OPTION...]   --help lists both
# Needs Python 3.11, npm, sqlite3, GNU time, musl-gcc and 10 GB of disk; the case `scale` needs 45 GB.
set -euo pipefail

repository=$(realpath "$(dirname "$0")/..")
cargo build --quiet --release --locked --manifest-path "$repository/Cargo.toml" --target-dir "$repository/target" \
    --target x86_64-unknown-linux-musl --bin opencode-janitor --example sample-home
export PYTHONPATH=$repository
python3 -m e2e.releases
exec "$repository/scripts/loopback-only.sh" python3 -m bench "$@"
