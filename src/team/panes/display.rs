//! Reaching the display that the team is on.

use anyhow::Result;

use super::Panes;
use crate::display::{self, Attached, Display, TeamIdentity};
use crate::os::{Environment, OrLog, files, paths};
use crate::store::Record;
use crate::team::environment::{self, MEMBER};

impl Panes<'_> {
    /// Connects to the display that the team was last started on.
    pub fn display(&self) -> Result<Display> {
        self.display_from(environment::for_team(Environment::current()))
    }

    pub(in crate::team) fn display_from(&self, env: Environment) -> Result<Display> {
        let Record { display, run, .. } = self.team.record();
        let find_pane_pid =
            || self.team.names().find_map(|name| self.team.live_status(name)?.runner);
        display::connect(
            *display,
            env,
            &TeamIdentity {
                run,
                state_dir: self.team.store.state_dir(),
                find_pane_pid: &find_pane_pid,
            },
        )
    }

    /// Attaches the user's terminal to the team, if it has panes.
    pub fn attach(&self, native: Option<bool>) -> Result<Option<Attached>> {
        let (native, dashboard) =
            (self.prefer_native(native)?, self.dashboard_command(&paths::executable()?));
        self.display()?.attach(native, &dashboard)
    }

    /// Records whether the user wants the terminal's native panes or tmux's, and returns the choice
    /// in force. Only a choice of tmux's is saved, since the next terminal may have no native
    /// panes.
    pub fn prefer_native(&self, native: Option<bool>) -> Result<Option<bool>> {
        let declined = self.team.store.state_dir().join("no-cc");
        match native {
            Some(true) => files::remove_file(&declined)?,
            Some(false) => files::open(&declined).map(drop)?,
            None => {}
        }
        Ok(native.or(declined.exists().then_some(false)))
    }

    /// Returns whether the team is shown through `tmux -CC`, or will be by a shell with `env`.
    pub(in crate::team) fn is_native(&self, env: &Environment) -> bool {
        let ask =
            || anyhow::Ok(self.display_from(env.clone())?.is_native(self.prefer_native(None)?));
        ask().or_log("find out who draws the panes").unwrap_or_default()
    }

    /// The command sets its own variables, since a display may start it with any member's
    /// environment.
    pub(in crate::team) fn dashboard_command(&self, paneteam: &str) -> Vec<String> {
        let state = format!("{}={}", paths::STATE_VARIABLE, self.team.state_root().display());
        let (nobody, team) = (format!("{MEMBER}="), self.team.name().as_str());
        ["/usr/bin/env", &state, &nobody, paneteam, "dashboard", "-t", team]
            .map(str::to_owned)
            .into()
    }
}
