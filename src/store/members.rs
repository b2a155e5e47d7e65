//! What is kept for each member: its status, its conversation, and the lock that shows it alive.

use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use super::{Change, Store};
use crate::model::{Conversation, Event, MemberName, Status};
use crate::os::files;

/// A lock on a file, which the system releases when its holder dies.
pub type Lock = fd_lock::RwLock<File>;

impl Change<'_> {
    /// Replaces a member's status, and journals a change of state.
    pub fn publish(&mut self, member: &MemberName, old: &Status, new: &Status) -> Result<()> {
        if (old.state, &old.reason) != (new.state, &new.reason) {
            let (state, reason) = (new.state, new.reason.clone());
            self.record(Event::State { member: member.clone(), state, reason });
        }
        if old != new {
            self.writes.file(self.store.status_path(member), &serde_json::to_vec(new)?)?;
        }
        Ok(())
    }
}

impl Store {
    /// What the member's runner last published, whether or not it still lives.
    pub fn last_status(&self, member: &MemberName) -> Status {
        files::peek_json(&self.status_path(member)).unwrap_or_default()
    }

    pub fn conversation(&self, member: &MemberName) -> Option<Conversation> {
        files::peek_json(&self.conversation_path(member))
    }

    /// What the member said at the end of its last turn.
    pub fn answer(&self, member: &MemberName) -> Option<String> {
        std::fs::read_to_string(self.answer_path(member)).ok()
    }

    /// Keeps an error that a runner has met. It cannot print it: the pane is the program's.
    pub fn note_error(&self, member: &MemberName, error: &anyhow::Error) {
        let _nowhere_else_to_say =
            files::write(&self.error_path(member), format!("{error:#}").as_bytes());
    }

    /// An error that the member's runner is still meeting each time it tries again.
    pub fn recent_error(&self, member: &MemberName) -> Option<String> {
        let path = self.error_path(member);
        let error = files::is_younger(&path, Duration::from_secs(5))
            .then(|| std::fs::read_to_string(path).ok())??;
        Some(if error.is_empty() {
            "its runner cannot write; the disk may be full".to_owned()
        } else {
            error
        })
    }

    /// The lock that a member's runner holds for as long as it lives.
    pub fn liveness_lock(&self, member: &MemberName) -> Result<Lock> {
        files::create_dir(&self.member_dir(member))?;
        files::open(&self.liveness_path(member)).map(Lock::new)
    }

    pub fn is_alive(&self, member: &MemberName) -> bool {
        File::open(self.liveness_path(member)).is_ok_and(|file| Lock::new(file).try_read().is_err())
    }

    /// The lock whose holder does the team-wide duties.
    pub fn steward_lock(&self) -> Result<Lock> {
        files::open(&self.state_dir.join("steward.lock")).map(Lock::new)
    }

    pub(super) fn conversation_path(&self, member: &MemberName) -> PathBuf {
        self.member_dir(member).join("conversation.json")
    }

    pub(super) fn answer_path(&self, member: &MemberName) -> PathBuf {
        self.member_dir(member).join("answer.txt")
    }

    fn error_path(&self, member: &MemberName) -> PathBuf {
        self.member_dir(member).join("last-error.txt")
    }

    fn status_path(&self, member: &MemberName) -> PathBuf {
        self.member_dir(member).join("status.json")
    }

    fn liveness_path(&self, member: &MemberName) -> PathBuf {
        self.member_dir(member).join("alive.lock")
    }
}
