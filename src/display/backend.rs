//! A [`Backend`] is a terminal program that shows a team. Its methods touch only that team's panes.

use std::path::Path;

use anyhow::Result;

use super::geometry::Size;
use super::status::TeamStatus;
use crate::model::{Keys, MemberName, TeamName, TeamSpec};

pub trait Backend: Send {
    /// Starts each program, in its member's old pane if possible. Returns any note for the user.
    fn open(&mut self, request: &OpenRequest<'_>) -> Result<Option<String>>;

    /// Returns whether a person sees new panes without attaching.
    fn opens_in_view(&self) -> bool;

    /// Detaches all terminals and closes the members' panes. The user's own panes stay open.
    fn close(&self) -> Result<()>;

    /// Leaves out a member if the program in its pane is known to have ended.
    fn members_with_panes(&self) -> Result<Vec<MemberName>>;

    /// Returns whether a member whose runner was killed can get its pane back.
    fn can_reopen(&self, member: &MemberName) -> Result<bool>;

    fn close_pane(&self, member: &MemberName) -> Result<()>;

    /// Shows the member's pane. Returns false if the member has none.
    fn select(&self, member: &MemberName) -> Result<bool>;

    /// Returns `None` if the member has no pane. `colours` asks for escape codes, if there are any.
    fn screen(&self, member: &MemberName, colours: bool) -> Result<Option<String>>;

    /// Returns the last lines that the member's pane has shown, without the empty ones.
    fn last_output(&self, member: &MemberName) -> Result<String>;

    /// Returns `None` if the member has no live pane.
    fn snapshot(&self, member: &MemberName) -> Result<Option<PaneSnapshot>>;

    /// Types into this pane only. Returns false if the pane is gone, dead or known to be scrolled.
    fn type_in(&self, member: &MemberName, keys: Keystrokes) -> Result<bool>;

    /// Returns the size of the team's windows, if it has any.
    fn size(&self) -> Result<Option<Size>>;

    /// Lays out the windows that need it. Returns any note for the user.
    fn tile(&self, tiling: &TileRequest<'_>) -> Result<Option<&'static str>>;

    fn renderer(&self) -> Box<dyn Renderer>;

    /// Returns whether tmux passes the panes to the terminal to draw, or will once the person
    /// attaches. `wanted` is as for [`Self::attach`].
    fn is_native(&self, _wanted: Option<bool>) -> bool {
        false
    }

    /// Returns whether [`Self::attach`] works even if this process has no terminal.
    fn is_inside(&self) -> bool;

    /// Shows the team to the person, or returns `None` if it has no panes. `native` says whether
    /// the terminal should draw the panes itself, and by default it does so if it can.
    fn attach(&self, native: Option<bool>, dashboard: &[String]) -> Result<Option<Attached>>;

    /// Sends each terminal back to where it came from. Returns the number of terminals.
    fn detach(&self) -> Result<usize>;

    fn is_watched(&self) -> Result<bool>;

    fn greet(&self, text: &str) -> Result<()>;
}

/// A renderer remembers what it has sent to the display, so that it sends only the changes.
pub trait Renderer: Send {
    /// Finds the members' panes again, and lays out the windows that need it.
    fn tile(&mut self, tiling: &TileRequest<'_>) -> Result<()>;

    fn paint(
        &mut self,
        team: &TeamSpec,
        status: &TeamStatus,
        controls: &Controls<'_>,
    ) -> Result<()>;
}

pub struct TeamIdentity<'a> {
    pub run: &'a str,
    pub state_dir: &'a Path,
    /// Returns the first process of any one of the team's panes.
    pub find_pane_pid: &'a dyn Fn() -> Option<u32>,
}

pub struct OpenRequest<'a> {
    pub team: &'a TeamName,
    pub tiling: TileRequest<'a>,
    /// This is true if the team has never had panes, so that there are none to look for.
    pub is_first: bool,
    /// Each program needs two words or more, or tmux would pass it to the user's shell.
    pub programs: Vec<(&'a MemberName, Vec<String>)>,
}

pub struct TileRequest<'a> {
    pub team: &'a TeamSpec,
    /// The display touches this file when a window has to be tiled again.
    pub retile_file: &'a Path,
    /// A forced request also lays out the windows that the person has arranged by hand.
    pub is_forced: bool,
}

pub struct Controls<'a> {
    pub team: &'a TeamName,
    pub keys: &'a Keys,
    /// This command opens the dashboard, whatever environment it runs in.
    pub dashboard: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub enum Attached {
    /// The person is looking at the team now.
    Switched,
    /// The person has looked at the team and has detached again.
    Returned,
}

/// Enter is sent separately, since a program treats a line and Enter together as a paste.
#[derive(Debug, Clone, Copy)]
pub enum Keystrokes {
    /// The line is a constant, so that text from a user or a model is never typed.
    Line(&'static str),
    Enter,
    /// This is sent even to a pane that is scrolled back, since an interruption cannot wait.
    Escape,
}

pub struct PaneSnapshot {
    pub screen: String,
    pub activity: Option<UserActivity>,
}

/// No event reports the end of an activity, so the caller has to check again.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum UserActivity {
    Typing,
    Scrolling,
}

pub fn non_empty_lines(screen: &str) -> String {
    Vec::from_iter(screen.lines().map(str::trim_end).filter(|it| !it.is_empty())).join("\n")
}
