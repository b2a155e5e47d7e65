//! The stamp: how much of the journal the task directory reflects.
//!
//! It lives in the task directory, so it vanishes with it, and it names the boot, because the
//! files are not synced and a power cut may leave them behind the stamp.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Cursor, FORMAT, Store};
use crate::model::{Event, refuse};
use crate::os::files::{self, At};

/// Every stamp is padded to this length, so one write in place replaces it.
const LENGTH: usize = 256;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Stamp {
    format: u32,
    run: String,
    boot: String,
    pub applied: Cursor,
    /// How many tasks there should be files for.
    pub tasks: u64,
    pub last_task: u64,
    pub last_message: u64,
}

impl Stamp {
    pub fn new(store: &Store) -> Self {
        Self {
            format: FORMAT,
            run: store.record.run.clone(),
            boot: crate::os::boot_id(),
            applied: Cursor::default(),
            tasks: 0,
            last_task: 0,
            last_message: 0,
        }
    }

    /// `None` if the files cannot be trusted.
    pub fn read(store: &Store) -> Result<Option<Self>> {
        let stamp = files::peek_json::<Self>(&store.stamp_path());
        if stamp.as_ref().is_some_and(|stamp| stamp.run != store.record.run) {
            store.check_current()?;
            refuse!(
                "{} belongs to another team", store.tasks_dir().display();
                "move that folder away; this team's tasks and mail will be rebuilt"
            );
        }
        Ok(stamp.filter(|stamp| stamp.boot == crate::os::boot_id()))
    }

    pub fn count(&mut self, event: &Event) {
        match event {
            Event::Task { task, .. } => {
                self.tasks += u64::from(task.marks().rev == 1);
                self.last_task = self.last_task.max(task.id.0);
            }
            Event::TaskRemoved { .. } => self.tasks = self.tasks.saturating_sub(1),
            Event::Mail { message, .. } => self.last_message = self.last_message.max(message.id.0),
            _ => {}
        }
    }

    pub fn write(&self, store: &Store) -> Result<()> {
        let path = store.stamp_path();
        let text = format!("{:1$}\n", serde_json::to_string(self)?, LENGTH - 1);
        File::write_all_at(&files::open(&path)?, text.as_bytes(), 0).at("write", &path)
    }
}

impl Store {
    fn stamp_path(&self) -> PathBuf {
        self.scratch_dir().join("stamp")
    }

    /// False if another team has since been given the same directory.
    pub(super) fn owns_tasks_dir(&self) -> bool {
        Stamp::read(self).is_ok()
    }
}
