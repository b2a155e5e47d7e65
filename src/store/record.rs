//! `team.json`: the team as it was started. Only `up` writes it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::FORMAT;
use crate::model::{TeamSpec, refuse};
use crate::os::files::{self, At};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub format: u32,
    /// A random id. It marks this team's panes, processes and task directory as its own.
    pub run: String,
    pub folder: PathBuf,
    pub tasks_dir: PathBuf,
    pub runtime_dir: PathBuf,
    /// The team file, if there is one.
    pub file: Option<PathBuf>,
    /// The built-in team that it was made from, if any.
    pub template: Option<String>,
    pub spec: TeamSpec,
    /// The team file's own goal, which `--goal` may have overridden.
    pub file_goal: Option<String>,
    /// A digest of the team file's tasks, to tell whether they have changed.
    pub seeds: String,
    /// The names, never the values, of the set variables that choose an agent's account.
    pub account: Vec<String>,
    /// A later run has taken its name. It can be read and removed, and not started.
    pub archived: bool,
}

impl Record {
    pub(super) fn path(state_dir: &Path) -> PathBuf {
        state_dir.join("team.json")
    }

    pub(super) fn read(state_dir: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let path = Self::path(state_dir);
        let bytes = std::fs::read(&path).at("read", &path)?;
        check_format(files::parse_json::<Version>(&bytes).at("read", &path)?.format, &path)?;
        files::parse_json(&bytes).at("read", &path)
    }

    pub(super) fn write(&self, state_dir: &Path) -> Result<()> {
        files::replace_durably(&Self::path(state_dir), &serde_json::to_vec_pretty(self)?)
    }
}

pub(super) fn check_format(format: u32, path: &Path) -> Result<()> {
    if format > FORMAT {
        refuse!(
            "{} has format {format}, and this paneteam reads up to {FORMAT}", path.display();
            "upgrade paneteam"
        );
    }
    Ok(())
}
