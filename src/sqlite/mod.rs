//! Works on SQLite files that another program owns: probes, reads, changes and rebuilds them.
//!
//! That program is called the agent throughout. Nothing here knows which agent it is, or what its tables mean.

mod arrival;
mod batches;
mod connection;
mod copy;
mod errors;
mod examine;
mod facts;
mod file_state;
mod functions;
mod groups;
mod header;
mod holes;
mod integrity;
mod journal;
mod open;
mod probe;
mod query;
mod reader;
mod rebuild;
mod replace;
pub mod rows;
pub mod salvage;
mod schema;
mod size;
mod sweep;
mod transaction;
mod untouched;
mod wal;
mod write_back;
mod writer;

use std::path::{Path, PathBuf};

pub use copy::Inventory;
pub use errors::{explained, has_code, is_corruption};
pub use examine::{Depth, examine};
pub use facts::SqliteFact;
pub use file_state::FileState;
pub use functions::{define_contains, define_function};
pub use groups::Groups;
pub use header::MAGIC;
pub use holes::hole_bytes;
pub use integrity::{check, check_indexes};
pub use journal::roll_back_interrupted;
pub use open::{Needs, open_for_replacing, open_for_writing, require_whole_view};
pub use probe::{AgentProbe, has_side_files, is_locked, may_be_locked, unseen_agent, unseen_wal};
pub use query::{collect, count, lossy, strings, unsigned};
pub use reader::{read, read_alongside};
pub use rebuild::Room;
pub use replace::{Replacing, Successor};
pub use schema::{Schema, quoted};
pub use size::{files_on_disk, table_sizes, wal_len};
pub use sweep::Sweep;
pub use transaction::LARGEST_LIVE_CHANGE;
pub use untouched::Untouched;
pub use wal::{has_lost_its_end, wal_damage};
pub use writer::{Access, Writer};

/// Returns the path of a file that SQLite keeps beside a database, such as `opencode.db-wal` for `opencode.db`.
pub fn with_suffix(database: &Path, suffix: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
