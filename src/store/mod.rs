//! A team on disk: the journal, and the task files and mailboxes that are made from it.
//!
//! Every write is a [`Change`]: it holds the team lock, goes to the journal first, and then
//! updates the files by rename. Whatever happens to the files, the journal can rebuild them.

mod change;
mod dirlock;
mod intake;
mod journal;
mod mailbox;
mod members;
mod record;
mod registry;
mod replay;
mod stamp;
mod task_file;
mod tasks;
mod watch;
mod writes;

use std::path::{Path, PathBuf};

use anyhow::Result;

pub use change::Change;
pub use intake::Intake;
pub use journal::{Cursor, Entry};
pub use members::Lock;
pub use record::Record;
pub use registry::Registry;
pub use watch::Watch;

use crate::model::{MemberName, TeamName, TeamSpec, refuse};

/// The version of everything that is stored. A team with a newer one is refused untouched.
pub const FORMAT: u32 = 1;

#[derive(Debug, Clone)]
pub struct Store {
    name: TeamName,
    state_dir: PathBuf,
    record: Record,
}

impl Store {
    /// Opens the team whose state is in `state_dir`, which is named after it.
    pub fn open(state_dir: &Path) -> Result<Self> {
        let name = state_dir.file_name().unwrap_or_default().to_string_lossy().parse()?;
        Ok(Self { name, state_dir: state_dir.to_owned(), record: Record::read(state_dir)? })
    }

    /// Refuses if the team has been removed or archived since it was opened.
    pub fn check_current(&self) -> Result<()> {
        let is_ours =
            |now: Record| now.run == self.record.run && now.tasks_dir == self.record.tasks_dir;
        if !Record::read(&self.state_dir).is_ok_and(is_ours) {
            refuse!("this run of {} has been removed or archived", self.name; "see `paneteam ls`");
        }
        Ok(())
    }

    pub fn name(&self) -> &TeamName {
        &self.name
    }

    pub fn record(&self) -> &Record {
        &self.record
    }

    pub fn spec(&self) -> &TeamSpec {
        &self.record.spec
    }

    pub fn update_record(&mut self, record: Record) -> Result<()> {
        if record != self.record {
            record.write(&self.state_dir)?;
            self.record = record;
        }
        Ok(())
    }

    pub fn state_dir(&self) -> &Path {
        &self.state_dir
    }

    pub fn tasks_dir(&self) -> &Path {
        &self.record.tasks_dir
    }

    /// The folder that holds this team's task list, and everyone else's.
    pub fn lists_dir(&self) -> PathBuf {
        self.tasks_dir().with_file_name("")
    }

    pub fn journal_path(&self) -> PathBuf {
        self.state_dir.join("journal.jsonl")
    }

    pub fn member_dir(&self, member: &MemberName) -> PathBuf {
        self.state_dir.join("members").join(member.as_str())
    }

    /// The stamp and half-written task files. A folder of their own keeps them from waking watchers.
    fn scratch_dir(&self) -> PathBuf {
        self.tasks_dir().join(".paneteam")
    }
}
