#!/usr/bin/env bash
# Builds opencode-janitor and cleans a generated home with it. Your own home is never looked at.
#
# Usage: scripts/demo.sh [SIZE]   the size of the sample database; default: 500MB
set -euo pipefail

cd "$(dirname "$0")/.."
cargo build --release --locked --bin opencode-janitor --example sample-home
built=${CARGO_TARGET_DIR:-target}/release

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
home=$scratch/home

janitor() {
    printf '\n$ opencode-janitor %s\n' "$*"
    env -i HOME="$home" TMPDIR="$scratch" "$built/opencode-janitor" "$@"
}

size_on_disk() {
    du -sh "$home" | cut -f1
}

"$built/examples/sample-home" "$home" "${1:-500MB}"
before=$(size_on_disk)
janitor scan
janitor clean
janitor scan
printf '\nThe home by du: %s before, %s after.\n' "$before" "$(size_on_disk)"
