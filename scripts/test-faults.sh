#!/usr/bin/env bash
# Kills the janitor, fails its system calls, fills its disk and gives it odd mounts, all on generated homes.
#
# Usage: scripts/test-faults.sh [WORD...] [OPTION...]   --help lists the options
# Needs root, Python 3.11, strace, zstd, mkfs.ext4, bindfs, a loop device and /dev/fuse. A test that lacks one fails.
# Build first:
#   cargo build --release --target x86_64-unknown-linux-musl --bin opencode-janitor --example sample-home
set -euo pipefail

if ((EUID != 0)); then
    echo "$0 mounts file systems and changes user, so it needs root" >&2
    exit 1
fi

tests=$(realpath "$(dirname "$0")/../tests")
export PYTHONPATH=$tests PATH=$PATH:/usr/sbin:/sbin

# The namespaces end every mount and process with the run, however the run ends. The shell reaps orphans.
exec unshare --mount --net --pid --fork --kill-child --mount-proc \
    bash -ec 'python3 -m faults "$@"; exit' bash "$@"
