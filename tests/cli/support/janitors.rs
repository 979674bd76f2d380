//! Other janitor processes: one that holds the lock, one that waits for it, and one that is killed.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Child;

use crate::support::{Sandbox, system};

/// Kills the pass that it has started.
#[cfg(target_os = "linux")]
pub fn kill_child_of(parent: &Child) {
    let is_its_child = |pid: &i32| {
        fs::read_to_string(format!("/proc/{pid}/status"))
            .is_ok_and(|status| status.contains(&format!("PPid:\t{}\n", parent.id())))
    };
    let mut pids = fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let child = rustix::process::Pid::from_raw(pids.find(is_its_child).unwrap()).unwrap();
    rustix::process::kill_process(child, system::Signal::KILL).unwrap();
}

/// Holds the janitor's lock, as another janitor would.
pub fn another_janitor(sandbox: &Sandbox) -> impl Sized + use<> {
    system::take_turn(&sandbox.home())
}

pub fn wait_until_it_waits(child: &mut Child) {
    let mut line = String::new();
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
    assert!(line.ends_with("waiting for another opencode-janitor to finish\n"), "{line}");
}
