# Ways to run opencode-janitor with OpenCode. Copy the ones you want; docs/docker.md compares them.
#
#   docker compose up opencode-hooked            clean at each start, inside OpenCode's container
#   docker compose up opencode                   clean first, in an init service
#   docker compose up opencode janitor-sidecar   the same, and every six hours while it runs
#   docker compose run --rm janitor scan         once: scan, clean, sessions, restore, ...
#
# The variables can stand in .env. OPENCODE_USER is the uid:gid that owns OPENCODE_HOME.
# TZ and each JANITOR_ option can stand there too. These two remove content, after archiving it:
#
#   JANITOR_TRIM_COMPACTED=true
#   JANITOR_OLDER_THAN=90d
#
# They spare pinned sessions. The pins are in .local/state/opencode, so if you mount only parts
# of the home, mount that folder in every service too.

x-opencode: &opencode
  image: ${OPENCODE_IMAGE:-my-opencode}
  user: &owner ${OPENCODE_USER:-1000:1000}
  init: true
  working_dir: /workspace
  environment:
    HOME: /home/opencode
    OPENCODE_SERVER_PASSWORD:
  volumes:
    - &home ${OPENCODE_HOME:-./home}:/home/opencode
    - ${OPENCODE_WORKSPACE:-./workspace}:/workspace
  ports:
    - 127.0.0.1:${OPENCODE_PORT:-4096}:${OPENCODE_PORT:-4096}

x-janitor: &janitor
  image: ${OPENCODE_JANITOR_IMAGE:-opencode-janitor}
  user: *owner
  network_mode: none
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - { path: .env, required: false }
  environment:
    JANITOR_HOME: /home/opencode
    JANITOR_EVERY:
  volumes:
    - *home

services:
  # The hook as a command. OpenCode's image needs this line in its Dockerfile:
  #   COPY --from=opencode-janitor /opencode-janitor /usr/local/bin/
  opencode-hooked:
    <<: *opencode
    profiles: [hook]
    # The agent can read whatever this service gets, so of .env it gets only these.
    environment: [
      HOME=/home/opencode, OPENCODE_SERVER_PASSWORD, TZ, RUST_LOG,
      JANITOR_AGENT, JANITOR_ARCHIVE_DIR, JANITOR_ARCHIVE_MAX_AGE, JANITOR_ARCHIVE_MAX_SIZE,
      JANITOR_ASSUME_STOPPED, JANITOR_BACKUP_DIR, JANITOR_BACKUP_KEEP, JANITOR_BUDGET,
      JANITOR_CACHES, JANITOR_CONFIG_DIR,
      JANITOR_DATA_DIR, JANITOR_DB, JANITOR_DROP_IMPORTED, JANITOR_DRY_RUN, JANITOR_EVENTS, JANITOR_JSON,
      JANITOR_KEEP, JANITOR_KEEP_LAST, JANITOR_KEEP_NEWER_THAN, JANITOR_KEEP_TITLE, JANITOR_LANG,
      JANITOR_LOG_KEEP, JANITOR_LOG_MAX_AGE,
      JANITOR_LOG_MAX_SIZE, JANITOR_MAX_ATTACHMENT_SIZE, JANITOR_MAX_DIFF_SIZE, JANITOR_MAX_SIZE,
      JANITOR_MEDIA, JANITOR_NO_ARCHIVE, JANITOR_NO_PINS, JANITOR_OLDER_THAN, JANITOR_ONLY,
      JANITOR_OUTPUT_MAX_AGE, JANITOR_OUTPUT_MAX_SIZE, JANITOR_POLICY, JANITOR_QUIET, JANITOR_SCRATCH_DIR,
      JANITOR_SKIP, JANITOR_SNAPSHOTS, JANITOR_SNAPSHOT_MAX_AGE, JANITOR_SNAPSHOT_MAX_SIZE, JANITOR_STATE_DIR,
      JANITOR_SUBAGENTS_OLDER_THAN, JANITOR_TIMEOUT, JANITOR_TMP_DIR, JANITOR_TRIM_COMPACTED, JANITOR_VERBOSE,
      JANITOR_WARN_SIZE
    ]
    entrypoint: []
    command: >-
      opencode-janitor run --
      opencode serve --hostname 0.0.0.0 --port ${OPENCODE_PORT:-4096}

  # The hook as an init service, for an image that you do not build.
  opencode:
    <<: *opencode
    entrypoint: []
    command: opencode serve --hostname 0.0.0.0 --port ${OPENCODE_PORT:-4096}
    depends_on:
      janitor-init:
        condition: service_completed_successfully

  janitor-init:
    <<: *janitor
    # Exits 0 whatever goes wrong, so that OpenCode starts.
    command: clean --best-effort

  janitor-sidecar:
    <<: *janitor
    profiles: [sidecar]
    # Every six hours, unless JANITOR_EVERY or JANITOR_CRON is set.
    command: watch
    restart: unless-stopped
    healthcheck:
      test: [CMD, /opencode-janitor, health]
      interval: 1m
      start_period: 10m

  janitor:
    <<: *janitor
    profiles: [one-off]
    command: clean
