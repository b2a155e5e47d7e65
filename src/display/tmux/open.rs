//! Giving members panes: a whole new session, or only the panes that are missing from one.
//!
//! Each new pane starts in a window of its own, where there is always room, and is then tiled.
//! A call of tmux takes milliseconds, so a new team and a lone newcomer start in the very first.

use anyhow::Result;
use tmux_interface::{NewWindow, RespawnPane, SetOption, TmuxCommand};

use super::canvas::identity;
use super::panes::show;
use super::run::{row, rows, script, set, words};
use super::survey::{Pane, list_panes};
use super::tiling::{Site, live_size};
use super::windows::list_hooks;
use super::{MEMBER_OPTION, RUN_OPTION, SESSION_OPTION, SOCKET_FILE, Tmux, native};
use crate::display::{Arrangement, Seating};
use crate::model::{MemberName, TeamName};
use crate::os::files;

/// What a new window is called until its pane is marked, since its id is not known yet.
pub const NEWBORN: &str = "paneteam-new";

/// A member, and the program for its pane.
pub type Start<'a> = (&'a MemberName, Vec<String>);

/// What has become of the commands that start programs.
pub struct Opened {
    /// What tmux has printed: the new panes' ids, and then a [`look`].
    pub printed: String,
    pub is_new_session: bool,
    /// Anything that the user should know.
    pub note: Option<String>,
}

impl Opened {
    fn in_old_session(printed: String) -> Self {
        Self { printed, is_new_session: false, note: None }
    }
}

impl Tmux {
    pub(super) fn start(&mut self, arrangement: &Arrangement<'_>) -> Result<Option<String>> {
        let Arrangement { team, seating, is_first, starts } = arrangement;
        let printed = match starts.as_slice() {
            _ if *is_first => String::new(),
            [lone] => {
                self.ask([self.add_if_new(team, lone)].into_iter().chain(look()).collect())?
            }
            _ => self.ask(vec![list_panes()])?,
        };
        let found = self.panes_in(&printed);
        let ours = found.iter().find(|pane| pane.member.is_some() || pane.in_our_session);
        // With nothing of the team left there, it goes to the server that the user is using now.
        self.socket = ours.map(|pane| pane.socket.clone());
        let opened = match new_panes(&printed).is_empty() {
            true => self.start_among(&found, team, starts)?,
            false => Opened::in_old_session(printed),
        };
        self.arrange(&opened, seating)?;
        let socket_file = self.dir.join(SOCKET_FILE);
        if files::peek_json(&socket_file) != self.socket {
            files::write(&socket_file, &serde_json::to_vec(&self.socket)?)?;
        }
        Ok(opened.note)
    }

    /// Gives the member a window, if it has no pane and the team's session has the team's name.
    fn add_if_new(&self, team: &TeamName, start: &Start<'_>) -> TmuxCommand<'static> {
        let (run, member) = (&self.run, start.0);
        let is_its = format!("#{{==:#{{{RUN_OPTION}}}/#{{{MEMBER_OPTION}}},{run}/{member}}}");
        let its_panes = format!("#{{S:#{{W:#{{P:#{{?{is_its},#{{pane_id}},}}}}}}}}");
        let is_due =
            format!("#{{==:#{{session_name}}/#{{{SESSION_OPTION}}}/{its_panes},{team}/{run}/}}");
        let add = script(&self.add_window(&format!("={team}"), start));
        words(&["if-shell", "-F", "-t", &format!("={team}:"), &is_due, &add])
    }

    /// Starts each program in its member's pane among those `found`, or else in a new one.
    fn start_among(
        &mut self,
        found: &[Pane],
        team: &TeamName,
        starts: &[Start<'_>],
    ) -> Result<Opened> {
        let (mut commands, mut missing) = (Vec::new(), Vec::new());
        for start @ (member, program) in starts {
            match found.iter().find(|pane| pane.is_of(member)) {
                Some(pane) => commands.extend([
                    starting(RespawnPane::new().kill().target_pane(&pane.id).build(), program),
                    native::retitle(&pane.id),
                ]),
                None => missing.push(start),
            }
        }
        match (found.iter().find(|pane| pane.in_our_session), missing.split_first()) {
            (None, Some((first, others))) => {
                self.run(commands)?;
                return self.new_session(team, first, others);
            }
            (Some(home), _) => {
                commands.extend(missing.iter().flat_map(|it| self.add_window(&home.session, it)));
            }
            (None, None) => {}
        }
        commands.extend(look());
        self.run(commands).map(Opened::in_old_session)
    }

    /// Labels the new panes, and tiles the team's windows.
    fn arrange(&self, opened: &Opened, seating: &Seating<'_>) -> Result<()> {
        let (panes, new) = (self.panes_in(&opened.printed), new_panes(&opened.printed));
        let pane_of = |member| panes.iter().find(|pane| pane.is_of(member));
        let mut commands = Vec::new();
        for member in &seating.team.members {
            let Some(pane) = pane_of(&member.name).filter(|it| new.contains(&it.id)) else {
                continue;
            };
            for (name, value) in identity(seating.team, &member.name) {
                commands.push(set(SetOption::new().pane(), &pane.id, name, value));
            }
        }
        // tmux 3.2 ignores the size of a new session, and takes it from the layout.
        let size = live_size(&panes).filter(|_| !opened.is_new_session);
        let size = size.unwrap_or_else(|| self.first_size());
        let site = Site { run: &self.run, panes: &panes, new: &new, size, hooks: &opened.printed };
        commands.extend(site.tile(seating));
        if let Some(lead) = pane_of(seating.team.lead()).filter(|_| opened.is_new_session) {
            commands.extend(show(&lead.id));
        }
        self.run(commands).map(drop)
    }

    pub(super) fn add_window<'a>(
        &self,
        session: &str,
        (member, program): &'a Start<'_>,
    ) -> Vec<TmuxCommand<'a>> {
        let window = NewWindow::new().detached().window_name(NEWBORN).print();
        let window = window.target_window(format!("{session}:")).format(row(&["pane_id"]));
        let mut commands = vec![starting(window.build(), program)];
        commands.extend(self.mark(session, member));
        commands
    }

    /// For the same call as makes the pane, since its runner may end at once. A killed runner leaves
    /// its pane, so that the next one can start in the same place.
    pub(super) fn mark(&self, session: &str, member: &MemberName) -> Vec<TmuxCommand<'static>> {
        let window = format!("{session}:={NEWBORN}");
        let marks =
            [(RUN_OPTION, &*self.run), (MEMBER_OPTION, member.as_str()), ("remain-on-exit", "on")];
        let marks =
            marks.map(|(name, value)| words(&["set-option", "-p", "-t", &window, name, value]));
        marks.into_iter().chain([words(&["rename-window", "-t", &window, "team"])]).collect()
    }
}

/// Prints all that tiling has to know.
pub fn look<'a>() -> [TmuxCommand<'a>; 2] {
    [list_panes(), list_hooks()]
}

pub fn starting<'a>(mut command: TmuxCommand<'a>, program: &'a [String]) -> TmuxCommand<'a> {
    for word in program {
        command.push_param(word);
    }
    command
}

fn new_panes(printed: &str) -> Vec<String> {
    rows(printed).into_iter().map(|[pane]| pane).collect()
}
