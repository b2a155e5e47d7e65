//! paneteam as its users run it: the real binary, real tmux, real git and the real Claude Code,
//! each test in a world of its own. Only the model is a mock.

mod absence;
mod attach;
mod attention;
mod borders;
mod chaos;
mod claude;
mod crash_points;
mod dashboard;
mod demo;
mod doctor;
mod environment;
mod gates;
mod keys;
mod layouts;
mod lifecycle;
mod mail;
mod mcp;
mod members;
mod panes;
mod progress;
mod recovery;
mod repairs;
mod report;
mod restarts;
mod roster;
mod spawn;
mod stop;
mod store;
mod support;
mod tasks;
mod team_file;
mod teams;
mod watcher;
