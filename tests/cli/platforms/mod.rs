//! Behaviour that only one operating system has.

#[cfg(all(unix, not(linux)))]
mod plain_unix;
#[cfg(windows)]
mod windows;
