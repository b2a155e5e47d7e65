//! Loads the environment that a runner was handed, and builds its display and its agent's set-up
//! from it.

use std::path::PathBuf;

use anyhow::Result;

use super::Worker;
use crate::agent::Setup;
use crate::display::{Display, NO_FULLSCREEN};
use crate::model::AgentKind;
use crate::os::{Environment, OrLog, files, paths};
use crate::team::environment::Context;

pub struct LaunchEnv {
    /// The environment of the member's program.
    pub env: Environment,
    pub(in crate::team) context: Context,
}

impl Worker {
    pub fn launch_env(&self) -> Result<LaunchEnv> {
        let env = self.team.handed_environment(&self.spec.name)?;
        crate::os::log::hide_secrets(&env);
        let context = Context { env, paneteam: paths::executable()? };
        let mut env = self.team.member_environment(&self.spec, &context);
        if self.spec.agent == AgentKind::Claude && self.team.panes().is_native(&context.env) {
            env.set(NO_FULLSCREEN.0, NO_FULLSCREEN.1);
        }
        Ok(LaunchEnv { env, context })
    }

    /// Keeps the environment ready for this runner's successor, even if a logout clears the runtime
    /// folder. Returns the file, if it could be kept.
    pub fn keep_launch_env(&self, launch_env: &LaunchEnv) -> Option<PathBuf> {
        let (name, file) = (&self.spec.name, self.team.environment_file(&self.spec.name));
        if !file.exists() {
            self.team
                .hand_over_environment(name, &launch_env.context.env)
                .or_log("save the environment")?;
        }
        Some(file)
    }

    /// Deletes the saved environment and pid, so that only the user can start this member again.
    pub fn forget_runner(&self) -> Result<()> {
        files::remove_file(&self.team.environment_file(&self.spec.name))?;
        self.store().set_runner(&self.spec.name, None)
    }

    pub fn display(&self, launch_env: &LaunchEnv) -> Result<Display> {
        self.team.panes().display_from(launch_env.context.env.clone())
    }

    pub fn close_pane(&self, launch_env: &LaunchEnv) -> Result<()> {
        self.team.panes().close(&self.spec.name, &self.display(launch_env)?)
    }

    pub fn setup<'a>(&'a self, launch_env: &'a LaunchEnv) -> Setup<'a> {
        let store = self.store();
        Setup {
            team: store.name(),
            run: &store.record().run,
            spec: &self.spec,
            leads: self.spec.name == *store.spec().lead(),
            env: &launch_env.env,
            paneteam: &launch_env.context.paneteam,
            member_dir: store.member_dir(&self.spec.name),
            runtime_dir: &store.record().runtime_dir,
            confinement: self.confinement(),
            conversation: self.history().conversation,
            fork: self.history().fork,
            spent: self.published.spent,
            version: None,
            has_cost_budget: self.team.spec().rules.cost_budget.is_some(),
        }
    }
}
