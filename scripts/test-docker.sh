#!/usr/bin/env bash
# Tests the image and docker-compose.example.yml against the real OpenCode, on a private engine.
# An engine that already runs is left alone: the private one has its own storage, no network but
# loopback, and ends with the tests.
#
# Usage: scripts/test-docker.sh [WORD...]   runs the tests whose names have every WORD
#   E2E_BINARY  default: target/x86_64-unknown-linux-musl/release/opencode-janitor
#   E2E_CACHE   where the releases are kept, and .ci/install-e2e puts the engine; default: target/e2e
set -euo pipefail

repository=$(realpath "$(dirname "$0")/..")
tools=$(realpath --canonicalize-missing "${E2E_CACHE:-$repository/target/e2e}")
export PYTHONPATH=$repository
export PATH=$tools/engine/usr/bin:$tools/engine/usr/sbin:$tools/compose/bin:$PATH:/usr/sbin

give_up() {
    printf '\nTHE DOCKER TESTS DID NOT RUN: %s\n' "$1" >&2
    exit 1
}

# Runs as the first process of new pid, mount and network namespaces.
test_on_private_engine() {
    local state=$1 engine
    shift
    ip link set lo up
    # Hides the sockets of an engine on the host, and gives containerd a place for its own.
    mount -t tmpfs tmpfs /run
    # dockerd writes an identity key to /etc/docker unless it is told otherwise.
    printf '{"deprecated-key-path": "%s/key.json"}' "$state" >"$state/daemon.json"
    export DOCKER_HOST=unix:///run/docker.sock DOCKER_CONFIG=$state/client
    dockerd --config-file "$state/daemon.json" --data-root "$state/data" \
        --iptables=false --bridge=none >"$state/log" 2>&1 &
    engine=$!
    until docker info >/dev/null 2>&1; do
        if ! kill -0 "$engine" 2>/dev/null || ((SECONDS > 60)); then
            tail -n 20 "$state/log" >&2
            give_up "the engine did not start"
        fi
        sleep 0.2
    done
    local status=0
    python3 -m e2e.run containers "$@" || status=$?
    kill "$engine"
    wait "$engine"
    return "$status"
}

((EUID == 0)) || give_up "a private engine needs root"
for program in dockerd docker docker-compose; do
    command -v "$program" >/dev/null || give_up "$program is missing; .ci/install-e2e provides it"
done
python3 -m e2e.releases

state=$(mktemp --directory --tmpdir janitor-engine-XXXXXX)
trap 'rm -rf --one-file-system "$state"' EXIT
namespaces=(--net --mount --pid --fork --kill-child --mount-proc)
unshare "${namespaces[@]}" true || give_up "this machine allows no new namespaces"
export -f give_up test_on_private_engine
unshare "${namespaces[@]}" bash -euc 'test_on_private_engine "$@"' bash "$state" "$@"
