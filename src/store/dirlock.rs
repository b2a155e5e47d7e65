//! Claude Code's locks on task files: a directory named after the file, plus `.lock`.
//!
//! We take them only under the team lock, and never wait for one there.

use std::fs::{self, DirBuilder};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use crate::os::files::At;

/// Claude Code takes over a lock that is this old, and so do we.
pub(super) const STALE: Duration = Duration::from_secs(10);

/// Our locks cannot be written to, which marks them in the same step that makes them. One that the
/// holder of the team lock finds was left by a killed process.
const OURS: u32 = 0o500;

/// Another program is writing a task. The whole change is tried again.
#[derive(Debug, thiserror::Error)]
#[error("another program is writing {}", .0.display())]
pub(super) struct Busy(pub PathBuf);

pub(super) struct DirLock(PathBuf);

impl DirLock {
    pub fn take(file: &Path) -> Result<Self> {
        let path = file.with_added_extension("lock");
        let create = || DirBuilder::new().mode(OURS).create(&path);
        let mut created = create();
        if created.is_err() && is_abandoned(&path) {
            created = fs::remove_dir(&path).and_then(|()| create());
        }
        match created {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                Err(Busy(file.to_owned()).into())
            }
            created => created.at("create", &path).map(|()| Self(path)),
        }
    }
}

impl Drop for DirLock {
    fn drop(&mut self) {
        let _taken_over = fs::remove_dir(&self.0);
    }
}

fn is_abandoned(lock: &Path) -> bool {
    lock.metadata().is_ok_and(|found| {
        let age = found.modified().ok().and_then(|time| time.elapsed().ok());
        found.permissions().mode() & 0o777 == OURS || age.is_some_and(|age| age > STALE)
    })
}
