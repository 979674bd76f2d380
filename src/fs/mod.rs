//! File work that follows no link, crosses no mount and keeps the owner. Knows no agent.

mod atomic;
mod dir;
mod hints;
mod lock;
mod mount;
mod mount_table;
mod place;
mod tree;

pub use atomic::{Draft, adopt, create_dirs, create_private, remove_drafts, replace};
pub use dir::{Kind, Stat};
pub use hints::{forget_from, start_writing_out};
pub use lock::{JanitorLock, is_locked, is_open, is_open_for_writing, may_be_written};
pub use mount::{free_space, identity, is_inside, is_on_root_mount, punch_hole, untrusted_locks};
pub use mount_table::require_known_mounts;
pub use place::{Item, Place};
pub use tree::{Meter, Usage};
