//! Which display a team is on. It stays there until a person asks for another.

use std::path::Path;

use anyhow::{Context as _, Result};

use super::environment::{self, Context, MEMBER};
use super::target::Target;
use super::{Request, Started, Team};
use crate::agent::claude::teammate_mode;
use crate::config;
use crate::display::{self, Attached, Display, Home, Visit};
use crate::model::{DisplayKind, Layout, refuse};
use crate::os::{Environment, files, paths};
use crate::store::Record;

/// The display for a team in `folder`. One that is asked for has to be there, and new enough.
pub(super) fn choose_display(
    request: &Request,
    folder: &Path,
    env: &Environment,
) -> Result<DisplayKind> {
    let kind = find_display(request, folder, env)?;
    display::check(kind, env).map(|()| kind)
}

/// [`choose_display`], without the milliseconds that it takes to ask for a version.
pub(super) fn find_display(
    request: &Request,
    folder: &Path,
    env: &Environment,
) -> Result<DisplayKind> {
    let (kind, setting) = wanted_display(request, folder, env);
    let found = display::find(kind, env).map(|()| kind);
    match setting {
        Some(setting) => found.context(setting),
        None => found,
    }
}

/// Also names the setting that asks for it, if one does.
pub(super) fn wanted_display(
    request: &Request,
    folder: &Path,
    env: &Environment,
) -> (DisplayKind, Option<String>) {
    let by_setting = || {
        let (file, mode) = teammate_mode(folder, env)?;
        let setting = format!("teammateMode in {} is `{mode}`", file.display());
        Some((DisplayKind::named(&mode)?, Some(setting)))
    };
    let by_flag = request.display.flatten().map(|kind| (kind, None));
    by_flag.or_else(by_setting).unwrap_or_else(|| (display::at_hand(env), None))
}

impl Target {
    /// Someone who has Claude Code show one teammate at a time gets that here too.
    pub(super) fn follow_teammate_mode(&mut self, env: &Environment) -> Result<()> {
        let mode = teammate_mode(&self.folder, env).map(|(_, mode)| mode);
        if mode.as_deref() == Some("in-process") && !config::names_layout(&self.source) {
            self.plan.spec.layout = Layout::built_in("focus")?;
        }
        Ok(())
    }
}

impl Team {
    /// The display that the team was last started on.
    pub fn display(&self) -> Result<Display> {
        self.display_from(environment::for_team(Environment::current()))
    }

    pub(super) fn display_from(&self, env: Environment) -> Result<Display> {
        let Record { display, run, .. } = self.record();
        let in_pane = || self.names().find_map(|name| self.live_status(name)?.runner);
        display::connect(
            *display,
            env,
            &Home { run, dir: self.store.state_dir(), in_pane: &in_pane },
        )
    }

    /// Has `start` start the team where `request` wants it. If that fails, the team has not moved.
    pub(super) fn on_display(
        mut self,
        request: &Request,
        context: &Context,
        start: impl FnOnce(Self) -> Result<Started>,
    ) -> Result<Started> {
        let old = self.record().display;
        let new = match request.display {
            Some(_) => choose_display(request, &self.record().folder, &context.env)?,
            None => display::check(old, &context.env).map(|()| old)?,
        };
        if new != old && self.is_up() {
            refuse!("{} is running on {}", self.name(), old.name(); "to move it to {}, run `paneteam down` first", new.name());
        }
        if new == old || request.dry_run {
            return start(self);
        }
        let _may_be_gone = self.display_from(context.env.clone()).and_then(|it| it.close());
        self.store.update_record(Record { display: new, ..self.record().clone() })?;
        start(self.clone()).or_else(|error| {
            let mut store = self.store.reopen()?;
            if !self.is_up() {
                store.update_record(Record { display: old, ..store.record().clone() })?;
            }
            Err(error)
        })
    }

    /// Brings the person to the team, if it has panes.
    pub fn attach(&self, native: Option<bool>) -> Result<Option<Attached>> {
        let (native, dashboard) =
            (self.prefer_native(native)?, self.dashboard_command(&paths::executable()?));
        self.display()?.attach(&Visit { native, dashboard })
    }

    /// Takes note of a wish for the terminal's own panes or for tmux's, and returns the one in force.
    /// Only the second lasts: the next terminal may be one that cannot draw panes.
    pub fn prefer_native(&self, native: Option<bool>) -> Result<Option<bool>> {
        let declined = self.store.state_dir().join("no-cc");
        match native {
            Some(true) => files::remove_file(&declined)?,
            Some(false) => files::open(&declined).map(drop)?,
            None => {}
        }
        Ok(native.or(declined.exists().then_some(false)))
    }

    /// A display gives it an environment that may be anybody's.
    pub(super) fn dashboard_command(&self, paneteam: &str) -> Vec<String> {
        let state = format!("{}={}", paths::STATE_VARIABLE, self.state_root().display());
        let (nobody, team) = (format!("{MEMBER}="), self.name().as_str());
        ["/usr/bin/env", &state, &nobody, paneteam, "dashboard", "-t", team]
            .map(str::to_owned)
            .into()
    }
}
