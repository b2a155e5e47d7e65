//! What a person asks of `up`, `restart` or `adopt`, and what comes of it.

use anyhow::Result;

use super::findings::{Finding, RecoveryAction};
use crate::config::Source;
use crate::display::NO_FULLSCREEN;
use crate::model::{DisplayKind, Layout, MemberName, TeamName};
use crate::os::Environment;
use crate::store::Registry;
use crate::team::environment::Context;
use crate::team::{Selector, Team};

/// One request, with the user's teams and the environment of the shell that it came from.
pub struct Lifecycle<'a> {
    pub(super) request: &'a Request,
    pub(super) registry: Registry,
    pub(super) context: Context,
}

impl<'a> Lifecycle<'a> {
    pub fn new(request: &'a Request) -> Result<Self> {
        let registry = Registry::new(&Environment::current())?;
        if !request.dry_run {
            registry.finish_archiving()?;
        }
        let mut context = Context::of_caller()?;
        if request.is_native {
            context.env.set(NO_FULLSCREEN.0, NO_FULLSCREEN.1);
        }
        Ok(Self { request, registry, context })
    }
}

#[derive(Debug, Default)]
pub struct Request {
    pub selector: Selector,
    pub source: Option<Source>,
    pub name: Option<TeamName>,
    pub goal: Option<String>,
    /// The goal is a further one for the current run, and starts no new run.
    pub continues: bool,
    pub layout: Option<Layout>,
    /// `Some(None)` asks us to detect the display. With `None`, a team keeps the one that it has.
    pub display: Option<Option<DisplayKind>>,
    /// The user has asked for `tmux -CC`, whatever their terminal says that it is.
    pub is_native: bool,
    pub fresh: bool,
    pub new_account: bool,
    /// The lead of a new team starts from a copy of this conversation of the user's.
    pub from: Option<String>,
    /// Only find out what would be done.
    pub dry_run: bool,
    /// This is called before each step that may take long.
    pub progress: Option<fn(&str)>,
}

pub struct Started {
    pub name: TeamName,
    /// `None` after a dry run for a new team.
    pub team: Option<Team>,
    pub is_new: bool,
    /// Why an existing team was down.
    pub cause: Option<&'static str>,
    /// The members that were not running.
    pub members: Vec<Finding>,
    pub notes: Vec<String>,
    /// Why some members were left down.
    pub failures: Vec<anyhow::Error>,
}

impl Started {
    /// Returns the members that were started, or would be in a dry run.
    pub fn names(&self) -> Vec<&MemberName> {
        let starting = self.members.iter().filter(|it| it.action != RecoveryAction::StaysStopped);
        starting.map(|member| &member.name).collect()
    }
}
