#!/usr/bin/env bash
# Opens the HTML report in headless Chromium. Without a browser it fails.
#
# Usage: scripts/test-browser.sh   set CHROMIUM if the browser is not `chromium` on the PATH
set -euo pipefail

cd "$(dirname "$0")/.."
if ! browser=$(command -v "${CHROMIUM:-chromium}"); then
    echo "error: found no ${CHROMIUM:-chromium}; install it (apt-get install chromium), or set CHROMIUM" >&2
    exit 1
fi

status=0
output=$(CHROMIUM=$browser cargo test --locked --test cli -- --ignored in_a_browser) || status=$?
echo "$output"
if [[ $status != 0 || $output == *"running 0 tests"* ]]; then
    exit 1
fi
