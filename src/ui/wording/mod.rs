//! The words for every fact that a lower layer reports, a file for each part of the program.

mod agents;
mod skills;
mod sqlite;
mod timer;
mod transcript;
mod wait;
mod words_as_they_are;
