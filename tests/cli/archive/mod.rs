//! The archive of removed content.

mod formats;
mod shared;
mod volumes;
