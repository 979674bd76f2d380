#!/usr/bin/env bash
# Tests the static binary against the real agents, with loopback as their only network.
#
# Usage: scripts/test-agents.sh [--brief] [WORD...]   runs the tests whose names have every WORD
#   E2E_BINARY  default: target/x86_64-unknown-linux-musl/release/opencode-janitor
#   E2E_CACHE   where the releases are kept; default: target/e2e
set -euo pipefail

repository=$(realpath "$(dirname "$0")/..")
export PYTHONPATH=$repository PATH=$PATH:/usr/sbin

python3 -m e2e.releases

# The pid namespace ends every agent with the run, however the run ends.
namespaces=(--net --pid --fork --kill-child --mount-proc)
((EUID == 0)) || namespaces+=(--map-root-user)
exec unshare "${namespaces[@]}" \
    bash -ec 'ip link set lo up; python3 -m e2e.run agents "$@"; exit' bash "$@"
