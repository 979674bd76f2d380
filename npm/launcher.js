#!/usr/bin/env node
// Runs the binary of the one platform package that npm has installed beside this one.
"use strict";

const { spawn } = require("node:child_process");
const { isatty } = require("node:tty");

const isWindows = process.platform === "win32";
// Windows on Arm runs x64 programs.
const name = `opencode-janitor-${isWindows ? "windows-x64" : `${process.platform}-${process.arch}`}`;

function fail(message) {
  console.error(`error: ${message}`);
  process.exit(1);
}

function binary() {
  if (!(name in require("../package.json").optionalDependencies)) {
    fail(`there is no binary for ${process.platform} on ${process.arch}; \`cargo install\` can build one`);
  }
  try {
    return require.resolve(`${name}/bin/opencode-janitor${isWindows ? ".exe" : ""}`);
  } catch {
    fail(`the package ${name} is missing; install opencode-janitor again, with its optional dependencies`);
  }
}

const child = spawn(binary(), process.argv.slice(2), { stdio: "inherit" });

// A console sends Ctrl+C to the child itself, and a second one would mean more to it. On Windows, sending is killing.
const reachesChild = (signal) => isWindows || (signal === "SIGINT" && isatty(0));
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"]) {
  process.on(signal, () => reachesChild(signal) || child.kill(signal));
}

child.on("error", (error) => fail(error.message));
child.on("exit", (status, signal) => {
  if (signal) {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
  process.exit(status ?? 1);
});
