//! `doctor`: what it finds, and that each remedy works.

mod findings;
mod held_back;
mod left_behind;
mod noticing;
mod repair;
mod starts;
mod wal;
