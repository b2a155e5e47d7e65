//! Giving members panes: a whole new session, or only the panes that are missing from one.
//!
//! Each new pane starts in a window of its own, where there is always room, and is then tiled.

use anyhow::{Context, Result};
use tmux_interface::{NewSession, NewWindow, RespawnPane, SetOption, TmuxCommand};

use super::canvas::identity;
use super::panes::show;
use super::run::{Failed, row, rows, set, words};
use super::survey::list_panes;
use super::tiling::{Site, live_size};
use super::windows::list_hooks;
use super::{MEMBER_OPTION, RUN_OPTION, SESSION_OPTION, SOCKET_FILE, Tmux, looks, native};
use crate::display::geometry::Size;
use crate::display::{Arrangement, iterm2};
use crate::model::{MemberName, TeamName};
use crate::os::files;

/// The size of a session that no terminal is waiting for.
const UNSEEN_SIZE: (u16, u16) = (200, 50);

/// What a new window is called until its pane is marked, since its id is not known yet.
const NEWBORN: &str = "paneteam-new";

/// A member, and the program for its pane.
type Start<'a> = (&'a MemberName, &'a Vec<String>);

/// The size of the windows of a session that this process would create.
pub fn new_size() -> Size {
    let (columns, lines) = crate::os::terminal::size().unwrap_or(UNSEEN_SIZE);
    // The status line takes one.
    Size { width: columns.max(80).into(), height: usize::from(lines.max(24)) - 1 }
}

impl Tmux {
    pub(super) fn start(&mut self, arrangement: &Arrangement<'_>) -> Result<Option<String>> {
        let Arrangement { team, seating, is_first, starts } = arrangement;
        let found = if *is_first { Vec::new() } else { self.panes()? };
        let ours = found.iter().find(|pane| pane.member.is_some() || pane.in_our_session);
        // With nothing of the team left there, it goes to the server that the user is using now.
        self.socket = ours.map(|pane| pane.socket.clone());
        let (mut commands, mut missing) = (Vec::new(), Vec::new());
        for (member, start) in starts {
            match found.iter().find(|pane| pane.is_of(member)) {
                Some(pane) => commands.extend([
                    starting(RespawnPane::new().kill().target_pane(&pane.id).build(), start),
                    native::retitle(&pane.id),
                ]),
                None => missing.push((*member, start)),
            }
        }
        let (mut new, mut note) = (Vec::new(), None);
        let old_session = found.iter().find(|pane| pane.in_our_session);
        let printed = if old_session.is_none() && !missing.is_empty() {
            self.run(commands)?;
            self.new_session(team, &missing, &mut new, &mut note)?
        } else {
            commands.extend(self.add_windows(old_session.map_or("", |it| &it.session), &missing));
            self.run(commands)?
        };
        new.extend(rows(&printed).into_iter().map(|[pane]| pane));

        let (panes, mut commands) = (self.panes_in(&printed), Vec::new());
        for (pane, (member, _)) in new.iter().zip(&missing) {
            let options = identity(seating.team, member).into_iter();
            commands.extend(options.map(|(name, it)| set(SetOption::new().pane(), pane, name, it)));
        }
        // tmux 3.2 ignores the size of a new session, and takes it from the layout.
        let size = old_session.and(live_size(&panes)).unwrap_or_else(|| self.first_size());
        let site = Site { run: &self.run, panes: &panes, new: &new, size, hooks: &printed };
        commands.extend(site.tile(seating));
        let lead = panes.iter().find(|it| old_session.is_none() && it.is_of(seating.team.lead()));
        commands.extend(lead.into_iter().flat_map(|pane| show(&pane.id)));
        self.run(commands)?;
        let socket_file = self.dir.join(SOCKET_FILE);
        if files::peek_json(&socket_file) != self.socket {
            files::write(&socket_file, &serde_json::to_vec(&self.socket)?)?;
        }
        Ok(note)
    }

    /// iTerm2 opens a window of its own for the team, so the terminal's size is no limit there.
    fn first_size(&self) -> Size {
        if self.can_be_native() { iterm2::window_size() } else { new_size() }
    }

    /// A window for each of `starts`, and then a look at the server.
    fn add_windows<'a>(&self, session: &str, starts: &[Start<'a>]) -> Vec<TmuxCommand<'a>> {
        let window = NewWindow::new().detached().window_name(NEWBORN).print();
        let window = window.target_window(format!("{session}:")).format(row(&["pane_id"]));
        let mut commands = Vec::new();
        for (member, start) in starts {
            commands.push(starting(window.clone().build(), start));
            commands.extend(self.mark(session, member));
        }
        commands.extend([list_panes(), list_hooks()]);
        commands
    }

    /// For the same call as makes the pane, since its runner may end at once. A killed runner leaves
    /// its pane, so that the next one can start in the same place.
    fn mark(&self, session: &str, member: &MemberName) -> Vec<TmuxCommand<'static>> {
        let window = format!("{session}:={NEWBORN}");
        let marks =
            [(RUN_OPTION, &*self.run), (MEMBER_OPTION, member.as_str()), ("remain-on-exit", "on")];
        let marks =
            marks.map(|(name, value)| words(&["set-option", "-p", "-t", &window, name, value]));
        marks.into_iter().chain([words(&["rename-window", "-t", &window, "team"])]).collect()
    }

    /// Creates the session with all its panes, under the first name that no session has. Returns
    /// what tmux has printed.
    fn new_session(
        &mut self,
        team: &TeamName,
        starts: &[Start<'_>],
        new: &mut Vec<String>,
        note: &mut Option<String>,
    ) -> Result<String> {
        let Size { width, height } = self.first_size();
        let (mut name, (member, start)) = (team.clone(), starts[0]);
        for attempt in 2.. {
            let target = format!("={name}:");
            let create = NewSession::new()
                .detached()
                .session_name(name.as_str())
                .window_name(NEWBORN)
                .width(width)
                .height(height)
                .print()
                .format(row(&["pane_id", "exit-unattached", "socket_path"]));
            // In the same call, or a user's setting ends the session or the server at once.
            let mut commands = vec![
                starting(create.build(), start),
                set(SetOption::new(), &target, "destroy-unattached", "off"),
                set(SetOption::new(), &target, SESSION_OPTION, &self.run),
                SetOption::new().server().option("exit-unattached").value("off").build(),
            ];
            commands.extend(self.mark(&format!("={name}"), member));
            let looks = looks::session_options(team).into_iter();
            commands.extend(looks.map(|(name, value)| set(SetOption::new(), &target, name, value)));
            commands.extend(self.add_windows(&format!("={name}"), &starts[1..]));
            match self.run(commands) {
                Err(error) if error.downcast_ref().is_some_and(Failed::is_duplicate_session) => {
                    name = team.numbered(attempt)
                }
                Err(error)
                    if attempt < 4 && error.downcast_ref().is_some_and(Failed::is_no_server) => {}
                printed => {
                    let printed = printed?;
                    let [pane, exited_unattached, socket] =
                        rows(&printed).pop().context("tmux made no session")?;
                    *note = (exited_unattached == "1").then(|| "turned off exit-unattached on this tmux server, so that the team outlives a detach".to_owned());
                    self.socket = Some(socket.into());
                    new.push(pane);
                    return Ok(printed);
                }
            }
        }
        unreachable!("some number is free")
    }
}

pub fn starting<'a>(mut command: TmuxCommand<'a>, program: &'a [String]) -> TmuxCommand<'a> {
    for word in program {
        command.push_param(word);
    }
    command
}
