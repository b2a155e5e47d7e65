//! Giving members panes: a whole new session, or only the panes that are missing from one.

use std::path::PathBuf;

use anyhow::{Context, Result};
use tmux_interface::{NewSession, SetOption, TmuxCommand};

use super::building::{Building, Step, lay_out};
use super::panes::label;
use super::run::{Failed, row, rows, set};
use super::{LABEL_OPTION, MEMBER_OPTION, RUN_OPTION, SESSION_OPTION, Tmux, WINDOW_OPTION};
use crate::display::pages::{Page, pages};
use crate::model::{Layout, MemberName, TeamName};

/// The size of a session that no terminal is waiting for. tmux 3.2 makes it 80x24 all the same.
const UNSEEN_SIZE: (u16, u16) = (200, 50);

pub struct Arrangement<'a> {
    pub team: &'a TeamName,
    pub layout: Layout,
    /// The team has never had panes, so there are none to look for.
    pub is_first: bool,
    /// Every member that has a pane or is to get one.
    pub seats: Vec<Seat<'a>>,
}

pub struct Seat<'a> {
    pub member: &'a MemberName,
    pub leads: bool,
    /// What to start in its pane, or `None` to leave it as it is. Two words or more, or tmux would
    /// pass it to the user's shell.
    pub start: Option<Vec<String>>,
}

impl Tmux {
    /// Starts each seat's program, in its old pane if that is still there. Returns the server's
    /// socket, and anything that the user should know.
    pub fn open(mut self, arrangement: &Arrangement<'_>) -> Result<(PathBuf, Option<String>)> {
        let found = if arrangement.is_first { Vec::new() } else { self.panes()? };
        let ours = found.iter().find(|pane| pane.member.is_some() || pane.in_our_session);
        // With nothing of the team left there, it goes to the server that the user is using now.
        self.socket = ours.map(|pane| pane.socket.clone());
        let (mut building, respawns) = Building::new(&arrangement.seats, &found);
        let new: Vec<_> = building.missing.clone();
        let mut note = None;
        let session = match found.iter().find(|pane| pane.in_our_session) {
            Some(pane) => pane.session.clone(),
            None => match new.iter().position(|&missing| missing) {
                Some(first) => {
                    self.new_session(arrangement.team, &mut building, first, &mut note)?
                }
                None => String::new(),
            },
        };
        self.run(respawns)?;
        let mut pages = pages(arrangement.layout, new.len());
        pages.retain(|page| new[page.members.clone()].contains(&true));
        let window_of = format!("{session}:");
        let windows = building.windows(&pages, &window_of);
        self.create(&mut building, windows)?;
        let splits = building.splits(&pages);
        self.create(&mut building, splits)?;
        self.run(pages.iter().flat_map(|page| self.dress(&building, page, &new)).collect())?;
        Ok((self.socket.context("tmux did not name its socket")?, note))
    }

    /// Creates the session around the seat `first`, under the first name that no session has.
    fn new_session(
        &mut self,
        team: &TeamName,
        building: &mut Building<'_>,
        first: usize,
        note: &mut Option<String>,
    ) -> Result<String> {
        let (columns, lines) = crate::os::terminal::size().unwrap_or(UNSEEN_SIZE);
        // The status line takes one.
        let (width, height) = (usize::from(columns.max(80)), usize::from(lines.max(24)) - 1);
        let mut name = team.clone();
        for attempt in 2.. {
            let target = format!("={name}:");
            let create = NewSession::new()
                .detached()
                .session_name(name.as_str())
                .window_name("team")
                .width(width)
                .height(height)
                .print()
                .format(row(&["session_id", "pane_id", "exit-unattached", "socket_path"]));
            // In the same call, or a user's setting ends the session or the server at once.
            let commands = vec![
                building.starting(first, create.build()),
                set(SetOption::new(), &target, "destroy-unattached", "off"),
                set(SetOption::new(), &target, SESSION_OPTION, &self.run),
                set(SetOption::new(), &target, "status-left-length", "50"),
                set(SetOption::new(), &target, "status-right", "#{prefix} d to detach "),
                SetOption::new().server().option("exit-unattached").value("off").build(),
            ];
            match self.run(commands) {
                Err(error) if error.downcast_ref().is_some_and(Failed::is_duplicate_session) => {
                    name = team.numbered(attempt)
                }
                Err(error)
                    if attempt < 4 && error.downcast_ref().is_some_and(Failed::is_no_server) => {}
                printed => {
                    let [session, pane, exited_unattached, socket] =
                        rows(&printed?).pop().context("tmux made no session")?;
                    *note = (exited_unattached == "1").then(|| "turned off exit-unattached on this tmux server, so that the team outlives a detach".to_owned());
                    self.socket = Some(socket.into());
                    building.place(first, pane);
                    return Ok(session);
                }
            }
        }
        unreachable!("some number is free")
    }

    /// Runs commands that each make a pane for a seat.
    fn create(&self, building: &mut Building<'_>, steps: Vec<Step>) -> Result<()> {
        let (seats, commands): (Vec<_>, Vec<_>) = steps.into_iter().unzip();
        let printed = self.run(commands.concat())?;
        for (seat, [pane]) in seats.into_iter().zip(rows(&printed)) {
            building.place(seat, pane);
        }
        Ok(())
    }

    /// Marks and labels a page's new panes, and lays out its window.
    fn dress<'a>(
        &'a self,
        building: &'a Building<'_>,
        page: &Page,
        new: &[bool],
    ) -> Vec<TmuxCommand<'a>> {
        let mut commands = Vec::new();
        let mut window = "";
        for seat in page.members.clone().filter(|&seat| new[seat]) {
            let Some(pane) = &building.panes[seat] else { continue };
            let Seat { member: name, leads, .. } = building.seats[seat];
            // A killed runner leaves its pane, so that `up` can start the next one in the same place.
            let options = [
                (RUN_OPTION, self.run.clone()),
                (MEMBER_OPTION, name.to_string()),
                (LABEL_OPTION, label(name.as_str(), leads)),
                ("remain-on-exit", "on".into()),
            ];
            commands.extend(
                options.map(|(option, value)| set(SetOption::new().pane(), pane, option, value)),
            );
            window = pane;
        }
        let border = format!(
            "#{{?pane_active,#[reverse],}}#[bold] #{{?{LABEL_OPTION},#{{{LABEL_OPTION}}},#{{pane_current_command}}}} #[default]"
        );
        let options = [
            (WINDOW_OPTION, self.run.clone()),
            ("pane-border-status", "top".into()),
            ("pane-border-format", border),
            ("synchronize-panes", "off".into()),
            // Half stays half when tmux resizes the window for another terminal.
            ("main-pane-width", "50%".into()),
            ("other-pane-width", "0".into()),
        ];
        commands.extend(
            options.map(|(option, value)| set(SetOption::new().window(), window, option, value)),
        );
        commands.push(lay_out(window.to_owned(), page.layout));
        commands
    }
}
