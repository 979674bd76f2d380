#!/usr/bin/env bash
# Runs a command with loopback as its only network, and with mounts of its own.
#
# Usage: scripts/loopback-only.sh COMMAND [ARGUMENT...]
set -euo pipefail

export PATH=$PATH:/usr/sbin

# The pid namespace ends every agent with the run, however the run ends.
namespaces=(--net --pid --fork --kill-child --mount-proc)
((EUID == 0)) || namespaces+=(--map-root-user)
exec unshare "${namespaces[@]}" bash -ec 'ip link set lo up; "$@"; exit' bash "$@"
