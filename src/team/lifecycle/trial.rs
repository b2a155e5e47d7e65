//! Starts a team that has no file, beside any others, for `doctor` to try its members.

use std::path::Path;

use anyhow::{Context as _, Result};

use super::Lifecycle;
use super::target::{Target, free_name};
use crate::config::{Plan, Source};
use crate::model::{TeamName, TeamSpec};
use crate::os::paths;
use crate::team::Team;

impl Lifecycle<'_> {
    pub(in crate::team) fn start_trial(&self, folder: &Path, spec: &TeamSpec) -> Result<Team> {
        let (name, lists) =
            (TeamName::from_any("doctor", ""), paths::task_lists(&self.context.env)?);
        let (target, _lock) = self.lock_target(|| {
            Ok(Target {
                name: free_name(&self.registry, &name, &lists),
                folder: folder.to_owned(),
                source: Source::LeadOnly,
                plan: Plan { name: None, spec: spec.clone(), tasks: Vec::new() },
                existing: None,
            })
        })?;
        self.start_new_run(&target, None)?.team.context("the team did not start")
    }
}
