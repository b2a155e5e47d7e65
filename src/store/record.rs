//! `team.json`: the team as it was started, and who has joined it. The journal cannot rebuild it, so it has a copy.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{FORMAT, Store};
use crate::model::{DisplayKind, Event, Layout, Refusal, Repo, TeamSpec, refuse};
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
    /// The team file's own layout, which `--layout` may have overridden.
    #[serde(default)]
    pub file_layout: Layout,
    #[serde(default)]
    pub display: DisplayKind,
    /// A digest of the team file's tasks, to tell whether they have changed.
    pub seeds: String,
    /// The names, never the values, of the set variables that choose an agent's account.
    pub account: Vec<String>,
    /// A later run has taken its name. It can be read and removed, and not started.
    pub archived: bool,
    /// What it was adopted from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    /// Set once any member has had a worktree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repo: Option<Repo>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// The task directory that was copied.
    pub list: PathBuf,
    /// Its members came with it, so no team file describes them.
    pub with_members: bool,
}

impl Record {
    pub(super) fn path(state_dir: &Path) -> PathBuf {
        state_dir.join("team.json")
    }

    /// The record's file, and then its copy.
    pub(super) fn paths(state_dir: &Path) -> [PathBuf; 2] {
        [Self::path(state_dir), state_dir.join("team.copy.json")]
    }

    pub(super) fn edition(state_dir: &Path) -> Option<(u64, SystemTime)> {
        let file = Self::path(state_dir).metadata().ok()?;
        Some((file.ino(), file.modified().ok()?))
    }

    /// Also says whether it had to be taken from the copy.
    pub(super) fn read(state_dir: &Path) -> Result<(Self, bool)> {
        let [path, copy] = Self::paths(state_dir);
        match Self::read_file(&path) {
            Ok(record) => Ok((record, false)),
            Err(newer) if newer.is::<Refusal>() => Err(newer),
            Err(damage) => Self::read_file(&copy).map(|record| (record, true)).map_err(|_| damage),
        }
    }

    /// The folder of a current team whose record cannot be read as a whole.
    pub(super) fn folder_of(state_dir: &Path) -> Option<PathBuf> {
        let record: Value =
            Self::paths(state_dir).iter().find_map(|path| files::peek_json(path))?;
        record["folder"].as_str().filter(|_| record["archived"] != true).map(PathBuf::from)
    }

    pub(super) fn write(&self, state_dir: &Path) -> Result<()> {
        let ([path, copy], bytes) = (Self::paths(state_dir), serde_json::to_vec_pretty(self)?);
        files::replace_durably(&path, &bytes)?;
        let _only_a_spare = files::write(&copy, &bytes);
        Ok(())
    }

    fn read_file(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).at("read", path)?;
        let record = files::parse_json::<Self>(&bytes);
        let format = record.as_ref().map_or_else(|_| format_of(&bytes), |record| record.format);
        check_format(format, path)?;
        record.at("read", path)
    }
}

impl Store {
    /// Puts a damaged record back from its copy, and returns the event that says so.
    pub(super) fn mend_record(&self) -> Result<Option<Event>> {
        if !self.is_from_copy {
            return Ok(None);
        }
        let (record, true) = Record::read(&self.state_dir)? else { return Ok(None) };
        record.write(&self.state_dir)?;
        let what = format!("{} was damaged, and is restored", self.record_path().display());
        Ok(Some(Event::Repaired { what }))
    }
}

/// The format that JSON of any shape claims to have, or 0.
pub(super) fn format_of(json: &[u8]) -> u32 {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    files::parse_json::<Version>(json).map_or(0, |version| version.format)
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
