//! `scan`.

mod html;
mod left_alone;
mod overview;
