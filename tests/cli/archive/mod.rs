//! The archive of removed content.

mod cap;
mod formats;
mod set_aside;
mod shared;
mod volumes;
