#!/usr/bin/env bash
# Builds and lints for the other systems, without optimising: Windows with its tests, and macOS and Linux on arm64.
# Needs .ci/install-platforms.
set -euo pipefail
cd "$(dirname "$0")/.."

# A folder of its own, so that this can go on beside another build.
export CARGO_TARGET_DIR=$PWD/target/platforms PATH=$PWD/target/cross/bin:$PATH CARGO_INCREMENTAL=0
export CARGO_ZIGBUILD_CACHE_DIR=$CARGO_TARGET_DIR/zig ZIG_GLOBAL_CACHE_DIR=$CARGO_TARGET_DIR/zig
# Rust brings musl along, which zig would first compile.
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_MUSL_LINKER=rust-lld
hasty=(--locked --config profile.dev.package.libsqlite3-sys.opt-level=0 --config 'profile.dev.strip=true')

cargo clippy --locked --target x86_64-pc-windows-gnu --all-targets -- -D warnings
cargo test --locked --target x86_64-pc-windows-gnu --no-run
cargo-zigbuild clippy "${hasty[@]}" --target aarch64-apple-darwin --all-targets -- -D warnings
for target in aarch64-apple-darwin aarch64-unknown-linux-musl; do
    cargo-zigbuild zigbuild "${hasty[@]}" --target "$target"
done
