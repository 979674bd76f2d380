//! Names the one choice of system that Rust has no name for, and gives Windows the stack that Unix has.

fn main() {
    let is = |name: &str, value: &str| std::env::var(name).is_ok_and(|found| found == value);
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(linux)");
    if is("CARGO_CFG_TARGET_OS", "linux") && !is("CARGO_FEATURE_PLAIN_UNIX", "1") {
        println!("cargo::rustc-cfg=linux");
    }
    if is("CARGO_CFG_TARGET_OS", "windows") {
        let flag = if is("CARGO_CFG_TARGET_ENV", "msvc") { "/STACK:" } else { "-Wl,--stack," };
        println!("cargo::rustc-link-arg={flag}{}", 8 << 20);
    }
}
