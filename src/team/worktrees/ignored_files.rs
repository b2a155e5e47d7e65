//! Git does not save ignored files, so those that a member has made are moved out of a worktree
//! before it is removed.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::create::set_up_mark;
use super::repository::Repository;
use crate::model::MemberName;
use crate::os::files::{self, At};

/// Tools fill these folders again by themselves, as they do any that holds a `CACHEDIR.TAG`.
const CACHES: [&str; 2] = ["node_modules", "__pycache__"];

impl Repository<'_> {
    /// Returns the folder that they are moved to, if there are any.
    pub(super) fn keep_ignored_files(&self, place: &MemberName) -> Result<Option<PathBuf>> {
        let worktree = self.checkout(place);
        if !worktree.is_checked_out() {
            return Ok(None);
        }
        let changed_at =
            |path: &Path| path.symlink_metadata().ok().map(|it| (it.ctime(), it.ctime_nsec()));
        let (top, set_up_at) = (worktree.dir(), changed_at(&set_up_mark(self.repo, place)));
        let is_cache = |dir: &Path| {
            CACHES.iter().any(|it| dir.ends_with(it)) || top.join(dir).join("CACHEDIR.TAG").exists()
        };
        let is_copy = |file: &Path| {
            let [ours, users] = [top, &self.repo.top].map(|dir| dir.join(file));
            if ours.is_symlink() {
                return users.is_symlink();
            }
            let size = |path: &Path| path.metadata().ok().map(|it| it.len());
            size(&ours) == size(&users)
                && std::fs::read(&ours).is_ok_and(|it| std::fs::read(&users).ok() == Some(it))
        };
        let mut made = worktree.ignored_below(&["."])?;
        made.retain(|file| {
            changed_at(&top.join(file)) > set_up_at
                && !file.ancestors().any(is_cache)
                && !is_copy(file)
        });
        let kept = self.repo.home.with_added_extension("kept").join(place.as_str());
        for file in &made {
            let (from, to) = (top.join(file), kept.join(file));
            files::create_dir(to.parent().unwrap_or(&to))?;
            files::rename(&from, &to).at("move", &from)?;
        }
        Ok((!made.is_empty()).then_some(kept))
    }
}
