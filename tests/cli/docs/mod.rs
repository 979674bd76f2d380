//! The examples that ship with the program.

mod compose_example;
mod skill;
