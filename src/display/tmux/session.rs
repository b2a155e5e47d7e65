//! Making a team's session, with all of its panes, in one call.
//!
//! A tmux that is too old cannot parse that call, and so does none of it.

use anyhow::{Context, Result};
use tmux_interface::{NewSession, SetOption, TmuxCommand};

use super::open::{NEWBORN, Opened, Start, look, starting};
use super::run::{Failed, row, rows, set, words};
use super::{SESSION_OPTION, Tmux, looks};
use crate::display::geometry::Size;
use crate::display::iterm2;
use crate::model::TeamName;

/// The size of a session that no terminal is waiting for.
const UNSEEN_SIZE: (u16, u16) = (200, 50);

/// How often to try a server that is on its way out.
const ATTEMPTS: u32 = 3;

const OUTLIVES: &str =
    "turned off exit-unattached on this tmux server, so that the team outlives a detach";

/// The size of the windows of a session that this process would create.
pub fn new_size() -> Size {
    let (columns, lines) = crate::os::terminal::size().unwrap_or(UNSEEN_SIZE);
    // The status line takes one.
    Size { width: columns.max(80).into(), height: usize::from(lines.max(24)) - 1 }
}

impl Tmux {
    /// iTerm2 opens a window of its own for the team, so the terminal's size is no limit there.
    pub(super) fn first_size(&self) -> Size {
        if self.can_be_native() { iterm2::window_size() } else { new_size() }
    }

    /// Creates the session under the first name that no session has.
    pub(super) fn new_session(
        &mut self,
        team: &TeamName,
        first: &Start<'_>,
        others: &[&Start<'_>],
    ) -> Result<Opened> {
        let (mut name, mut attempt) = (team.clone(), 1);
        loop {
            let error = match self.try_session(&name, team, first, others) {
                Ok(opened) => return Ok(opened),
                Err(error) => error,
            };
            match error.downcast_ref::<Failed>() {
                Some(failed) if failed.is_duplicate_session() => name = team.numbered(attempt + 1),
                Some(failed) if failed.is_no_server() && attempt < ATTEMPTS => {}
                Some(failed) if failed.is_silence() => return Err(error),
                _ => {
                    self.check_version()?;
                    self.check_server_version()?;
                    return Err(error);
                }
            }
            attempt += 1;
        }
    }

    fn try_session(
        &mut self,
        name: &TeamName,
        team: &TeamName,
        (member, program): &Start<'_>,
        others: &[&Start<'_>],
    ) -> Result<Opened> {
        let (session, target) = (format!("={name}"), format!("={name}:"));
        // In the same call, or a user's setting ends the session or the server at once.
        let mut commands = vec![
            starting(self.create(name), program),
            set(SetOption::new(), &target, "destroy-unattached", "off"),
            set(SetOption::new(), &target, SESSION_OPTION, &self.run),
            words(&["set-option", "-s", "exit-unattached", "off"]),
        ];
        commands.extend(self.mark(&session, member));
        commands.extend(others.iter().flat_map(|start| self.add_window(&session, start)));
        for (option, value) in looks::session_options(team) {
            commands.push(set(SetOption::new(), &target, option, value));
        }
        commands.extend(look());
        let printed = self.run(commands)?;
        let [exit_unattached, socket] = rows(&printed).pop().context("tmux made no session")?;
        self.socket = Some(socket.into());
        let note = (exit_unattached == "1").then(|| OUTLIVES.to_owned());
        Ok(Opened { printed, is_new_session: true, note })
    }

    fn create<'a>(&self, name: &'a TeamName) -> TmuxCommand<'a> {
        let Size { width, height } = self.first_size();
        let format = format!("{}\n{}", row(&["pane_id"]), row(&["exit-unattached", "socket_path"]));
        let session = NewSession::new().detached().session_name(name.as_str()).window_name(NEWBORN);
        let mut command = session.width(width).height(height).print().format(format).build();
        // This flag is new in 3.2, and does nothing for a detached session.
        command.push_option("-f", "ignore-size");
        command
    }
}
