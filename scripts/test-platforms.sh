#!/usr/bin/env bash
# Tests what scripts/build-platforms.sh has built: `cargo test` under Wine and without the Linux-only calls, then the
# real Windows OpenCode, arm64 under qemu, the npm packages and the timers. Also needs the static build.
#
# Usage: scripts/test-platforms.sh [--brief]   --brief runs each system's own tests, and a sample of the others
set -euo pipefail
cd "$(dirname "$0")/.."
export PYTHONPATH=$PWD CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=$PWD/scripts/wine.sh
trap 'scripts/wine.sh --stop' EXIT

linux() { cargo test --locked --lib --test cli "$@"; }
plain-unix() { linux --features plain-unix "$@"; }
windows() { CARGO_INCREMENTAL=0 linux --target-dir target/platforms --target x86_64-pc-windows-gnu "$@"; }

names_on() { "$1" --quiet -- --list | sed -En 's/: test\r?$//p' | sort; }

# Patterns for the tests that are listed for any of these systems.
left_out() {
    awk -v systems="^([a-z -]* )?($1)[ :]" '/^[a-z]/ { applies = $0 ~ systems } /^ / && applies { print "^" $1 }' tests/not-run.txt
}

without() { grep --invert-match --file <(left_out "$1"); }

all=$(names_on linux)
for system in plain-unix windows; do
    built=$(names_on "$system")
    diff --unified=0 --label "listed in tests/not-run.txt" --label "left out on $system" \
        <(grep --file <(left_out "$system") <<<"$all") <(comm -23 - <(echo "$built") <<<"$all")

    chosen=$built
    if [[ ${1:-} == --brief ]]; then
        chosen=$(
            comm -13 - <(echo "$built") <<<"$all"
            comm -12 - <(echo "$built") <<<"$all" | without slow | awk 'NR % 12 == 0'
        )
    fi
    mapfile -t tests < <(without "${system/windows/wine}" <<<"$chosen")
    "$system" -- --test-threads 4 --exact "${tests[@]}"
done

python3 -m e2e.releases
scripts/loopback-only.sh python3 -m e2e.run platforms
