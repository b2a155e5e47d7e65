//! The lock that a member's runner holds for as long as it lives.
//!
//! The file holds that runner's pid, and is emptied when it ends in good order. It is also a bell:
//! the runner and the steward look again whenever it is touched.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Result;

use super::Store;
use crate::model::MemberName;
use crate::os::files;

/// A lock on a file, which the system releases when its holder dies.
pub type Lock = fd_lock::RwLock<File>;

impl Store {
    pub fn liveness_lock(&self, member: &MemberName) -> Result<Lock> {
        files::create_dir(&self.member_dir(member))?;
        files::open(&self.liveness_path(member)).map(Lock::new)
    }

    pub fn is_alive(&self, member: &MemberName) -> bool {
        File::open(self.liveness_path(member)).is_ok_and(|file| Lock::new(file).try_read().is_err())
    }

    /// The runner that has the member, or that had it and was killed.
    pub fn last_runner(&self, member: &MemberName) -> Option<u32> {
        let mut pid = String::with_capacity(16);
        File::open(self.liveness_path(member)).ok()?.read_to_string(&mut pid).ok()?;
        pid.trim().parse().ok()
    }

    /// Whether the member's runner has died with nobody seeing to what it left.
    pub fn has_lost_runner(&self, member: &MemberName) -> bool {
        !self.is_alive(member) && self.last_runner(member).is_some()
    }

    pub fn set_runner(&self, member: &MemberName, pid: Option<u32>) -> Result<()> {
        let text = format!("{:10}", pid.map(|pid| pid.to_string()).unwrap_or_default());
        files::write_start(&self.liveness_path(member), text.as_bytes())
    }

    /// Makes the member's runner look again, and whoever waits for its mail.
    pub fn ring(&self, member: &MemberName) {
        for bell in [self.liveness_path(member), self.inbox_dir(member)] {
            let _not_there = File::open(bell).and_then(|file| file.set_modified(SystemTime::now()));
        }
    }

    pub fn liveness_path(&self, member: &MemberName) -> PathBuf {
        self.member_dir(member).join("alive.lock")
    }

    /// The lock whose holder does the team-wide duties.
    pub fn steward_lock(&self) -> Result<Lock> {
        files::open(&self.state_dir.join("steward.lock")).map(Lock::new)
    }
}
