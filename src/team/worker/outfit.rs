//! The environment that a runner was handed, and all that needs it.

use std::path::PathBuf;

use anyhow::Result;

use super::Worker;
use crate::agent::Setup;
use crate::display::Display;
use crate::os::{Environment, files, paths};
use crate::team::Reviver;
use crate::team::environment::Context;

/// What a runner was started with.
pub struct Outfit {
    /// For the member's program.
    pub env: Environment,
    context: Context,
}

impl Outfit {
    pub fn reviver(&self) -> Reviver {
        Reviver { context: self.context.clone() }
    }
}

impl Worker {
    pub fn outfit(&self) -> Result<Outfit> {
        let env = self.team.handed_environment(&self.spec.name)?;
        let context = Context { env, paneteam: paths::executable()? };
        Ok(Outfit { env: self.team.member_environment(&self.spec, &context), context })
    }

    /// Keeps the environment ready for this runner's successor, even if a logout clears the runtime
    /// folder. Returns the file, if it could be kept.
    pub fn keep_outfit(&self, outfit: &Outfit) -> Option<PathBuf> {
        let (name, file) = (&self.spec.name, self.team.environment_file(&self.spec.name));
        (file.exists() || self.team.hand_over_environment(name, &outfit.context.env).is_ok())
            .then_some(file)
    }

    /// For a runner that will have no successor but by a person's command.
    pub fn sign_off(&self) -> Result<()> {
        files::remove_file(&self.team.environment_file(&self.spec.name))?;
        self.store().set_runner(&self.spec.name, None)
    }

    pub fn display(&self, outfit: &Outfit) -> Result<Display> {
        self.team.display_from(outfit.context.env.clone())
    }

    pub fn close_pane(&self, outfit: &Outfit) -> Result<()> {
        self.team.close_pane(&self.spec.name, &self.display(outfit)?)
    }

    pub fn setup<'a>(&'a self, outfit: &'a Outfit) -> Setup<'a> {
        let store = self.store();
        Setup {
            team: store.name(),
            spec: &self.spec,
            env: &outfit.env,
            paneteam: &outfit.context.paneteam,
            member_dir: store.member_dir(&self.spec.name),
            runtime_dir: &store.record().runtime_dir,
            conversation: self.trace().conversation,
            fork: self.trace().fork,
            tokens: self.published.tokens,
        }
    }
}
