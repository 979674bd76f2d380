//! Making a usable database out of a damaged one, or out of a session of legacy JSON.
//!
//! `schemas/` has the tables of each release, for a database that has lost its own definitions.

mod bookkeeping;
mod casualties;
pub mod facts;
pub mod legacy_rows;
pub mod mend;
pub mod migrations;
mod overwritten;
pub mod readable;
pub mod replay;
pub mod stand_ins;
pub mod unparsable;
