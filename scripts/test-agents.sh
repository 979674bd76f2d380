#!/usr/bin/env bash
# Tests the static binary against the real agents, with loopback as their only network.
#
# Usage: scripts/test-agents.sh [--brief] [WORD...]   runs the tests whose names have every WORD
#   E2E_BINARY  default: target/x86_64-unknown-linux-musl/release/opencode-janitor
#   E2E_CACHE   where the releases are kept; default: target/e2e
set -euo pipefail

repository=$(realpath "$(dirname "$0")/..")
export PYTHONPATH=$repository
python3 -m e2e.releases
exec "$repository/scripts/loopback-only.sh" python3 -m e2e.run agents "$@"
