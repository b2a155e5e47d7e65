//! This module shows a team in panes, and manages the terminals that look at them.
//!
//! No other module knows which back end is in use, and only this file names them all.

mod backend;
mod geometry;
mod iterm2;
mod notification;
mod status;
mod terminal;
mod tmux;

use anyhow::Result;

pub use backend::{
    Attached, Backend, Controls, Keystrokes, OpenRequest, Renderer, TeamIdentity, TileRequest,
    UserActivity,
};
pub use geometry::{Roster, check_fit};
pub use notification::notify_terminals;
pub use status::{MemberBadge, TeamStatus};
pub use terminal::new_window_size;

use crate::model::DisplayKind;
use crate::os::Environment;
use iterm2::{Iterm2, Osascript};
use tmux::Tmux;

pub type Display = Box<dyn Backend>;

/// These variables describe a program's terminal, so a member inherits them from its own pane.
pub const PANE_VARIABLES: [&str; 9] = [
    "TERM",
    "TERM_PROGRAM",
    "TERM_PROGRAM_VERSION",
    "TMUX",
    "TMUX_PANE",
    "ITERM_SESSION_ID",
    "TERM_SESSION_ID",
    "COLUMNS",
    "LINES",
];

/// Claude Code's fullscreen mode does not work under `tmux -CC`. This variable turns it off.
pub const NO_FULLSCREEN: (&str, &str) = ("CLAUDE_CODE_DISABLE_ALTERNATE_SCREEN", "1");

pub fn connect(kind: DisplayKind, env: Environment, team: &TeamIdentity<'_>) -> Result<Display> {
    Ok(match kind {
        DisplayKind::Tmux => Box::new(Tmux::of_team(env, team)?),
        DisplayKind::Iterm2 => Box::new(Iterm2::of_team(env, team)?),
    })
}

/// This check is quick, since it runs no program.
pub fn check_installed(kind: DisplayKind, env: &Environment) -> Result<()> {
    match kind {
        DisplayKind::Tmux => Tmux::find(env.clone()).map(drop),
        DisplayKind::Iterm2 => Osascript::find(env.clone()).map(drop),
    }
}

/// Refuses a display that is missing or too old, before [`Backend::open`] would find that out.
pub fn check_usable(kind: DisplayKind, env: &Environment) -> Result<()> {
    match kind {
        DisplayKind::Tmux => version(kind, env).map(drop),
        DisplayKind::Iterm2 => check_installed(kind, env),
    }
}

/// Calls the display, and returns its name and version.
pub fn version(kind: DisplayKind, env: &Environment) -> Result<String> {
    match kind {
        DisplayKind::Tmux => Tmux::find(env.clone())?.check_version(),
        DisplayKind::Iterm2 => Osascript::find(env.clone())?.version(),
    }
}

/// Prefers tmux wherever it is installed, since a team in tmux outlives the terminal.
pub fn default_kind(env: &Environment) -> DisplayKind {
    match terminal::is_iterm2(env) && Tmux::find(env.clone()).is_err() {
        true => DisplayKind::Iterm2,
        false => DisplayKind::Tmux,
    }
}

pub fn why_panes_are_gone(kind: DisplayKind) -> &'static str {
    match kind {
        DisplayKind::Tmux => "its tmux session was ended",
        DisplayKind::Iterm2 => "iTerm2 quit, or its panes were closed",
    }
}

/// Returns a variable that stops an agent from setting the title, if we could not restore ours.
pub fn title_variable() -> Option<(&'static str, &'static str)> {
    terminal::current_iterm2_pane().map(|_| ("CLAUDE_CODE_DISABLE_TERMINAL_TITLE", "1"))
}

pub fn current_pane() -> Option<String> {
    terminal::current_iterm2_pane().or_else(|| std::env::var("TMUX_PANE").ok())
}
