//! The archive of removed content.

mod formats;
mod set_aside;
mod shared;
mod volumes;
