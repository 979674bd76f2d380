# Runs .ci/run for each push to a branch and each pull request, and leaves none of its steps out.
#
# The tests on macOS and on real Windows are not part of .ci/run. The release workflow runs those.
name: CI

on:
  push:
    branches: ["**"]
  pull_request:

permissions:
  contents: read

# A newer commit replaces the run for an older one.
concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    # .ci/run is written for root on Debian. Its suites create namespaces, mount loop and FUSE devices and start a
    # Docker engine of their own, so the container is privileged and has the runner's devices and control groups.
    container:
      image: rust:1.95-bookworm
      options: --privileged --init --cgroupns=host
      volumes:
        - /dev:/dev
    steps:
      - uses: actions/checkout@v7
      - name: Let root use Git in the runner's checkout
        run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - name: Install what .ci/install takes for granted
        run: |
          apt-get update -qq
          apt-get install --yes --no-install-recommends python3-venv
          rustup component add clippy rustfmt
      - run: .ci/run
