//! `doctor` checks everything that a night's run depends on, and names a fix for each finding.
//!
//! With no team here, it checks the machine, and the members that `up` would start.

mod check;
mod existing;
mod hosts;
mod live;
mod machine;
mod notify;
mod plugins;

use std::path::Path;

use anyhow::Result;

pub use check::{Check, Verdict};
use machine::{agents, disk_space, logout, watcher};

use super::environment::Context;
use super::lifecycle::{Target, wanted_display};
use super::{Request, Selector, Team};
use crate::display;
use crate::os::{Environment, paths};
use crate::store::{Registry, Watch};

pub struct Doctor {
    pub selector: Selector,
}

impl Doctor {
    /// Returns what `up` would start now, from the team file as it is.
    fn target(&self) -> Result<Target> {
        let (selector, env) = (self.selector.clone(), Environment::current());
        let request = Request { selector, dry_run: true, ..Request::default() };
        Target::find(&request, &Registry::new(&env)?, &env)
    }
    pub fn examine(&self) -> Result<Vec<Check>> {
        let selector = &self.selector;
        let (context, caller) = (Context::of_caller()?, Environment::current());
        let mut checks = Vec::new();
        let team = selector.find()?.transpose().unwrap_or_else(|error| {
            checks.push(Check::failed("store", &error));
            None
        });
        let planned = self.target().map(|it| it.plan.spec);
        if let Some(error) = planned.as_ref().err().filter(|_| checks.is_empty()) {
            checks.push(Check::failed("team file", error));
        }
        let wanted = || wanted_display(&Request::default(), Path::new("."), &context.env).0;
        let kind = team.as_ref().map_or_else(wanted, |team| team.record().display);
        checks.insert(0, Check::of(kind.name(), display::version(kind, &context.env)));
        let spec = team.as_ref().map(Team::spec).or(planned.as_ref().ok());
        checks.extend(agents(spec.map_or(&[], |spec| &spec.members), &context));
        checks.extend(hosts::examine(spec.map_or(&[], |spec| &spec.members), &context.env));
        let folder = team.as_ref().map(|team| &team.record().folder);
        if let Some(folder) = folder.or(spec.and_then(|it| it.members.first()).map(|it| &it.folder))
        {
            checks.extend(plugins::skipped(folder, &context.env));
        }
        match &team {
            Some(team) => checks.extend(existing::examine(team, &context)),
            None => {
                let places = [paths::state_root(&caller)?, paths::task_lists(&caller)?];
                checks.extend(places.iter().map(|place| disk_space(place)));
                checks.push(watcher(Watch::probe_at(&places[1])));
            }
        }
        let runner =
            team.as_ref().and_then(|team| team.names().find_map(|it| team.live_status(it)?.runner));
        checks.push(logout(&context.env, runner.unwrap_or_else(std::process::id)));
        Ok(checks)
    }
}
