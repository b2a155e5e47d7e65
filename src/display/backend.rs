//! What a terminal program has to do to show a team. Each method acts on that team's panes only.

use std::path::Path;

use anyhow::Result;

use super::geometry::Size;
use super::{Glance, Scene};
use crate::model::{Keys, MemberName, TeamName, TeamSpec};

pub trait Backend: Send {
    /// Starts each program, in its member's old pane if that can be used again. Returns anything
    /// that the user should know.
    fn open(&mut self, arrangement: &Arrangement<'_>) -> Result<Option<String>>;

    /// Whether a person sees new panes without attaching.
    fn opens_in_view(&self) -> bool;

    /// Sends anyone who is looking away, and closes the members' panes. The user's own stay.
    fn close(&self) -> Result<()>;

    /// The members that have panes, but for those whose programs are known to have ended.
    fn seated(&self) -> Result<Vec<MemberName>>;

    /// Whether a member whose runner was killed has a place to come back to.
    fn has_place(&self, member: &MemberName) -> Result<bool>;

    fn close_pane(&self, member: &MemberName) -> Result<()>;

    /// Makes the member's pane the one that is shown. False if it has none.
    fn select(&self, member: &MemberName) -> Result<bool>;

    /// `None` if the member has no pane. `colours` are escape codes, where they can be had.
    fn screen(&self, member: &MemberName, colours: bool) -> Result<Option<String>>;

    /// The last lines that the member's pane has shown, without the empty ones.
    fn last_output(&self, member: &MemberName) -> Result<String>;

    /// What has to be known before typing into a pane. `None` if the member has no live one.
    fn glance(&self, member: &MemberName) -> Result<Option<Glance>>;

    /// Types into the member's pane alone. False if it has no live one, or is seen to be scrolled.
    fn type_in(&self, member: &MemberName, typed: Typed) -> Result<bool>;

    /// The size of the team's windows, if it has any.
    fn size(&self) -> Result<Option<Size>>;

    /// Lays out whichever windows need it. Returns anything that the user should know.
    fn tile(&self, seating: &Seating<'_>) -> Result<Option<&'static str>>;

    fn canvas(&self) -> Box<dyn Canvas>;

    /// Whether the person can be brought to the team with no terminal of this process's own.
    fn is_inside(&self) -> bool;

    /// Brings the person to the team. `None` if it has no panes.
    fn attach(&self, visit: &Visit) -> Result<Option<Attached>>;

    /// Sends each terminal back to where it came from. Returns how many.
    fn detach(&self) -> Result<usize>;

    fn is_watched(&self) -> Result<bool>;

    /// Shows a line to the person who is just arriving.
    fn greet(&self, text: &str) -> Result<()>;
}

/// What a display has been told of a running team, so that it is told only what changes.
pub trait Canvas: Send {
    /// Finds the members' panes anew, and lays out whichever windows need it.
    fn tile(&mut self, seating: &Seating<'_>) -> Result<()>;

    fn paint(&mut self, team: &TeamSpec, scene: &Scene, controls: &Controls<'_>) -> Result<()>;
}

/// What a display knows a team by.
pub struct Home<'a> {
    pub run: &'a str,
    /// Where it may keep a file.
    pub dir: &'a Path,
    /// Finds the first process of any of the team's panes.
    pub in_pane: &'a dyn Fn() -> Option<u32>,
}

pub struct Arrangement<'a> {
    pub team: &'a TeamName,
    pub seating: Seating<'a>,
    /// The team has never had panes, so there are none to look for.
    pub is_first: bool,
    /// What to start for whom. Two words or more, or tmux would pass it to the user's shell.
    pub starts: Vec<(&'a MemberName, Vec<String>)>,
}

pub struct Seating<'a> {
    pub team: &'a TeamSpec,
    /// A file that the display touches when a window has to be tiled again.
    pub bell: &'a Path,
    /// The person has asked for the layout, in place of what they had arranged.
    pub overrules: bool,
}

pub struct Controls<'a> {
    pub team: &'a TeamName,
    pub keys: &'a Keys,
    /// The command that opens the dashboard, in anybody's environment.
    pub dashboard: Vec<String>,
}

pub struct Visit {
    /// Whether the terminal is to draw the panes itself. `None`: if it can.
    pub native: Option<bool>,
    pub dashboard: Vec<String>,
}

/// How an attach went.
#[derive(Debug, PartialEq)]
pub enum Attached {
    /// The person is looking at the team now.
    Switched,
    /// The person has looked and has left again.
    Returned,
}

/// Two steps, since a program takes an Enter that comes with its line for part of a paste.
#[derive(Debug, Clone, Copy)]
pub enum Typed {
    /// Fixed, so that nobody's text is ever typed.
    Line(&'static str),
    Enter,
}
