# Publishes the binaries, the npm packages and an image for a tag such as v0.1.0. Started by hand, it only builds and tests.
#
# The repository variable IMAGE_REGISTRY names the registry's host. The login is the workflow's own
# token, unless the variable REGISTRY_USER and the secret REGISTRY_PASSWORD are set.
# The npm packages are kept as an artifact. They are published if the variable PUBLISH_TO_NPM is true, without a
# token: on npm, each of them has to name this workflow as its trusted publisher.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  binary:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-gnu, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    env:
      CARGO_BUILD_TARGET: ${{ matrix.target }}
      BINARY: target/${{ matrix.target }}/release/opencode-janitor${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v7
      - name: Install the C compiler for musl
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes musl-tools
          echo CC=musl-gcc >>"$GITHUB_ENV"
      - name: Install Rust
        run: |
          rustup toolchain install 1.95 --profile minimal --target "$CARGO_BUILD_TARGET" --no-self-update
          rustup default 1.95
      - run: cargo test --locked
      - run: cargo build --release --locked
      - name: Check that the binary is static
        if: runner.os == 'Linux'
        run: file "$BINARY" | grep -E 'static-pie linked|statically linked'
      - name: Check that the binary has the tag's version
        if: github.ref_type == 'tag'
        run: test "$("$BINARY" --version)" = "opencode-janitor ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: ${{ env.BINARY }}
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: binary
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      REGISTRY: ${{ vars.IMAGE_REGISTRY }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          path: binaries
      - run: scripts/package.py binaries packed --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - uses: actions/upload-artifact@v7
        with:
          name: npm
          path: packed/npm
      - name: Log in to the registry
        env:
          LOGIN: ${{ vars.REGISTRY_USER || github.actor }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
        run: |
          : "${REGISTRY:?set the repository variable IMAGE_REGISTRY}"
          docker login "$REGISTRY" --username "$LOGIN" --password-stdin <<<"$PASSWORD"
      - uses: docker/setup-buildx-action@v4
      - name: Push the image
        run: |
          install -D binaries/x86_64-unknown-linux-musl/opencode-janitor dist/amd64/opencode-janitor
          install -D binaries/aarch64-unknown-linux-musl/opencode-janitor dist/arm64/opencode-janitor
          image="$REGISTRY/${GITHUB_REPOSITORY,,}"
          docker buildx build --target prebuilt --platform linux/amd64,linux/arm64 \
            --tag "$image:${GITHUB_REF_NAME#v}" --tag "$image:latest" --push .
      - name: Publish the binaries
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes packed/assets/*

  # A job of its own, so that no other step can ask for the identity that npm trusts.
  npm:
    if: vars.PUBLISH_TO_NPM == 'true'
    needs: publish
    runs-on: ubuntu-24.04
    permissions:
      id-token: write
    steps:
      # Trusted publishing needs npm 11.5.1 or later, which comes with Node 24.
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          registry-url: https://registry.npmjs.org
          package-manager-cache: false
      - uses: actions/download-artifact@v8
        with:
          name: npm
      - name: Publish the npm packages
        run: |
          # The launcher comes last, so that nobody gets it without its binary.
          for package in ./opencode-janitor-[a-z]*.tgz ./opencode-janitor-[0-9]*.tgz; do
            npm publish --access public "$package"
          done
