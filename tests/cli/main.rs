//! The real binary on real files, each test in a scratch home with a cleared environment.

mod database;
mod other_agents;
mod skills;
mod commands;
mod config;
mod files;
mod live;
mod properties;
mod retention;
mod way_back;
mod support;
