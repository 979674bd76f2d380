//! `completions`.

use crate::support::Sandbox;

#[test]
fn completions_name_the_flags() {
    Sandbox::new().run(&["completions", "bash"]).success().says("--trim-compacted");
}
