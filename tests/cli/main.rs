//! The real binary on real files, each test in a scratch home with a cleared environment.

mod claude;
mod codex;
mod commands;
mod config;
mod database;
mod files;
mod growth;
mod keep;
mod layers;
mod live;
mod logging;
mod other_agents;
mod pick;
mod policy;
mod properties;
mod reading;
mod report_page;
mod retention;
mod skills;
mod starts;
mod support;
mod truth;
mod way_back;
