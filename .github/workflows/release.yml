# Publishes static binaries and an image for a tag such as v0.1.0.
#
# The repository variable IMAGE_REGISTRY names the registry's host. The login is the workflow's own
# token, unless the variable REGISTRY_USER and the secret REGISTRY_PASSWORD are set.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

jobs:
  binary:
    strategy:
      matrix:
        include:
          - { arch: amd64, runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { arch: arm64, runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
    runs-on: ${{ matrix.runner }}
    env:
      CARGO_BUILD_TARGET: ${{ matrix.target }}
      CC: musl-gcc
      BINARY: target/${{ matrix.target }}/release/opencode-janitor
    steps:
      - uses: actions/checkout@v4
      - name: Install the toolchain
        run: |
          sudo apt-get update
          sudo apt-get install --yes musl-tools
          rustup toolchain install 1.95 --profile minimal --target "$CARGO_BUILD_TARGET"
          rustup default 1.95
      - run: cargo test --locked
      - run: cargo build --release --locked
      - name: Check that the binary is static and has the tag's version
        run: |
          file "$BINARY" | grep -E 'static-pie linked|statically linked'
          test "$("$BINARY" --version)" = "opencode-janitor ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.arch }}
          path: ${{ env.BINARY }}
          if-no-files-found: error

  publish:
    needs: binary
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      REGISTRY: ${{ vars.IMAGE_REGISTRY }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
      # Artifacts lose their mode.
      - run: chmod 755 dist/*/opencode-janitor
      - name: Log in to the registry
        env:
          LOGIN: ${{ vars.REGISTRY_USER || github.actor }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
        run: |
          : "${REGISTRY:?set the repository variable IMAGE_REGISTRY}"
          docker login "$REGISTRY" --username "$LOGIN" --password-stdin <<<"$PASSWORD"
      - uses: docker/setup-buildx-action@v3
      - name: Push the image
        run: |
          image="$REGISTRY/${GITHUB_REPOSITORY,,}"
          docker buildx build --target prebuilt --platform linux/amd64,linux/arm64 \
            --tag "$image:${GITHUB_REF_NAME#v}" --tag "$image:latest" --push .
      - name: Publish the binaries
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          mkdir assets
          for arch in amd64 arm64; do
            cp LICENSE "dist/$arch"
            tar -czf "assets/opencode-janitor-linux-$arch.tar.gz" -C "dist/$arch" opencode-janitor LICENSE
          done
          (cd assets && sha256sum -- *.tar.gz >SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes assets/*
