# An image that holds one static binary, /opencode-janitor, for amd64 or arm64.
#
#   docker build --tag opencode-janitor .                     compiles it
#   docker build --tag opencode-janitor --target prebuilt .   takes dist/<arch>/opencode-janitor

FROM scratch AS base
LABEL org.opencontainers.image.title="opencode-janitor" \
      org.opencontainers.image.description="Keeps an OpenCode home small" \
      org.opencontainers.image.licenses="MIT"
ENTRYPOINT ["/opencode-janitor"]
CMD ["--help"]

# The classic builder runs every stage above its target. So this one comes before the Rust image,
# and names the binary by a pattern, which may match nothing when the target is the last stage.
FROM base AS prebuilt
ARG TARGETARCH
COPY LICENSE dist/${TARGETARCH:-amd64}/opencode-janito[r] /

FROM rust:1.95-alpine AS compile
RUN apk add --no-cache build-base
WORKDIR /source
COPY Cargo.toml Cargo.lock build.rs ./
COPY src src
RUN cargo build --release --locked

FROM base
COPY LICENSE /
COPY --from=compile /source/target/release/opencode-janitor /
