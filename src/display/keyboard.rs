//! Telling that a person is typing in a pane, where the display does not say.
//!
//! A terminal notes when it was last read from, and not whose keys they were. So ours are noted too.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use crate::model::MemberName;
use crate::os::files;

/// Linux notes a read only once in eight seconds.
const FRESH: Duration = Duration::from_secs(10);
/// A program may take a while to read what we have typed.
const OURS: Duration = Duration::from_secs(12);

/// Keeps its notes in this folder.
#[derive(Clone)]
pub struct Keyboard(pub PathBuf);

impl Keyboard {
    /// To be called before we type.
    pub fn note_ours(&self, member: &MemberName) -> Result<()> {
        files::write(&self.note(member), b"\n").map(drop)
    }

    pub fn is_in_use(&self, member: &MemberName, terminal: &Path) -> bool {
        let last_read = terminal.metadata().and_then(|found| found.accessed());
        last_read.is_ok_and(|time| time.elapsed().unwrap_or_default() < FRESH)
            && !files::is_younger(&self.note(member), OURS)
    }

    fn note(&self, member: &MemberName) -> PathBuf {
        self.0.join(format!("{member}.typed"))
    }
}
