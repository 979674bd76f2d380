#!/usr/bin/env bash
# Makes the pictures in docs/images from a generated home. Your own home is never looked at.
# Needs tmux, Chromium, Python 3, pngquant and the DejaVu fonts.
set -euo pipefail

cd "$(dirname "$0")/.."
cargo build --locked --bin opencode-janitor --example sample-home
built=$(realpath "${CARGO_TARGET_DIR:-target}/debug")

scratch=$(mktemp -d)
trap 'terminal kill-server || true; rm -rf "$scratch"' EXIT
home=$scratch/home

apart() {
    env -i HOME="$1" TMPDIR="$scratch" LANG=C.UTF-8 PATH="$PATH" "${@:2}"
}

terminal() {
    apart "$home" tmux -S "$scratch/tmux" -f /dev/null "$@"
}

wait_for() {
    for _ in $(seq 600); do
        [[ $(terminal capture-pane -p) == *"$1"* ]] && return
        sleep 0.1
    done
    echo "error: the screen never showed $1" >&2
    return 1
}

# Usage: picture NAME WIDTH,HEIGHT
picture() {
    local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
        --disable-component-update --disable-sync --hide-scrollbars --force-device-scale-factor=1.5)
    [[ $(id -u) == 0 ]] && flags+=(--no-sandbox)
    apart "$scratch" "${CHROMIUM:-chromium}" "${flags[@]}" --window-size="$2" \
        --screenshot="$scratch/$1.png" "file://$scratch/$1.html" 2>/dev/null
    pngquant --force --nofs --strip --output "docs/images/$1.png" "$scratch/$1.png"
}

mkdir -p docs/images
"$built/examples/sample-home" "$home" 1GB

apart "$home" "$built/opencode-janitor" scan --html "$scratch/report.html" >/dev/null
sed -i "s|$home|/home/dev|g" "$scratch/report.html"
picture report 1160,1200

terminal new-session -d -x 104 -y 29 "$built/opencode-janitor" pick --older-than 150d --max-size 500MB
wait_for "? help"
terminal send-keys h h j h j h j j t j j j t
wait_for "2 to trim"
terminal capture-pane -epN | python3 scripts/terminal_to_html.py dark >"$scratch/pick.html"
picture pick 964,550
