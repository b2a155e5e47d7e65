//! The lock that a member's runner holds for as long as it lives.
//!
//! The file contains that runner's pid, and is blanked when the runner exits normally. Touching the
//! file wakes the runner and the supervisor.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Result;

use super::Store;
use crate::model::MemberName;
use crate::os::{OrLog, files, lock};

const ENDINGS: &str = "endings.lock";

impl Store {
    pub fn is_alive(&self, member: &MemberName) -> bool {
        lock::is_held(&self.liveness_path(member))
    }

    /// Returns the pid of the member's runner, if it is running or was killed.
    pub fn last_runner(&self, member: &MemberName) -> Option<u32> {
        std::fs::read_to_string(self.liveness_path(member)).ok()?.trim().parse().ok()
    }

    /// Returns whether the member's runner has died, and nobody has cleaned up after it.
    pub fn has_lost_runner(&self, member: &MemberName) -> bool {
        !self.is_alive(member) && self.last_runner(member).is_some()
    }

    /// Calls `then` once the member's runner has ended. A thread blocks on the lock until then.
    pub fn on_runner_end(
        &self,
        member: &MemberName,
        then: impl FnOnce() + Send + 'static,
    ) -> Result<()> {
        let lock = files::open(&self.liveness_path(member))?;
        std::thread::spawn(move || {
            lock.lock_shared().or_log("wait for a runner's end");
            drop(lock);
            then();
        });
        Ok(())
    }

    pub fn set_runner(&self, member: &MemberName, pid: Option<u32>) -> Result<()> {
        let text = format!("{:10}", pid.map(|pid| pid.to_string()).unwrap_or_default());
        files::write_start(&self.liveness_path(member), text.as_bytes())
    }

    /// Wakes the member's runner, and whoever waits for its mail.
    pub fn wake(&self, member: &MemberName) {
        for path in [self.liveness_path(member), self.inbox_dir(member)] {
            let touched = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
            files::if_present(touched).or_log("wake a member");
        }
    }

    /// Whoever ends a member's processes holds the returned file meanwhile. A gate that is ended
    /// may exit with any status, so its verdict counts only if [`Self::times_ended`] has not changed.
    pub fn note_ending_processes(&self, member: &MemberName) -> Option<File> {
        let mut file = files::open_to_append(&self.member_dir(member).join(ENDINGS)).ok()?;
        let _held_by_another_who_ends_them = file.try_lock();
        file.write_all(b".").or_log("note that a member's processes are ended").map(|()| file)
    }

    /// Returns `None` while the member's processes are being ended.
    pub fn times_ended(&self, member: &MemberName) -> Option<u64> {
        let path = self.member_dir(member).join(ENDINGS);
        (!lock::is_held(&path)).then(|| path.metadata().map_or(0, |file| file.len()))
    }

    pub fn liveness_path(&self, member: &MemberName) -> PathBuf {
        self.member_dir(member).join("alive.lock")
    }
}
