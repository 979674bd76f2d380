//! File work that follows no link, crosses no mount and keeps the owner. Knows no agent.

mod atomic;
mod dir;
mod hints;
mod janitor_lock;
mod lock;
mod mount;
mod mount_table;
mod owner;
mod place;
mod tree;

pub use atomic::{Draft, adopt, create_dirs, create_private, remove_drafts, replace};
pub use dir::{Kind, Stat};
pub use hints::{forget_from, start_writing_out};
pub use janitor_lock::{JanitorLock, Turn, announce_start, is_agent_starting};
pub use lock::{is_locked, is_open, is_open_for_writing, may_be_written, share_bytes, unlock_bytes};
pub use mount::{
    born, free_space, identity, is_fleeting, is_inside, is_same_disk, punch_hole, spare_space, untrusted_locks,
};
pub use mount_table::require_known_mounts;
pub use owner::permission_hint;
pub use place::{Item, Place};
pub use tree::{Meter, Usage};
