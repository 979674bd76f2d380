//! A running `watch --json`.

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStdout};

use serde_json::Value;

use super::{Sandbox, spawn};

pub struct Sidecar {
    pub child: Child,
    pub lines: Lines<BufReader<ChildStdout>>,
}

impl Sidecar {
    pub fn start(sandbox: &Sandbox, flags: &[&str]) -> Self {
        let mut child = spawn(&mut sandbox.command(&[&["watch", "--json"], flags].concat()));
        Self { lines: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    pub fn next_pass(&mut self) -> Value {
        serde_json::from_str(&self.lines.next().unwrap().unwrap()).unwrap()
    }

    #[cfg(unix)]
    pub fn pass_now(&mut self) -> Value {
        super::system::signal(&self.child, super::system::Signal::HUP);
        self.next_pass()
    }
}

impl Drop for Sidecar {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
