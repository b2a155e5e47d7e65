//! Git does not save ignored files, so those that a member has made are moved out of a worktree
//! before it is removed.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::Result;

use super::Git;
use crate::os::files::{self, At};

/// Tools fill these folders again by themselves, as they do any that holds a `CACHEDIR.TAG`.
const CACHES: [&str; 2] = ["node_modules", "__pycache__"];

impl Git {
    /// Moves to `kept` the ignored files that are newer than the file `set_up_mark`, and are no copies
    /// of those in the checkout `original`. Returns whether there were any.
    pub fn move_made_files(
        &self,
        set_up_mark: &Path,
        original: Option<&Path>,
        kept: &Path,
    ) -> Result<bool> {
        if !self.is_checked_out() {
            return Ok(false);
        }
        let changed_at =
            |path: &Path| path.symlink_metadata().ok().map(|it| (it.ctime(), it.ctime_nsec()));
        let (top, set_up_at) = (self.dir(), changed_at(set_up_mark));
        let is_cache = |dir: &Path| {
            CACHES.iter().any(|it| dir.ends_with(it)) || top.join(dir).join("CACHEDIR.TAG").exists()
        };
        let mut made = self.ignored_below(&["."])?;
        made.retain(|file| {
            changed_at(&top.join(file)) > set_up_at
                && !file.ancestors().any(is_cache)
                && !original.is_some_and(|it| is_copy(&top.join(file), &it.join(file)))
        });
        for file in &made {
            let (from, to) = (top.join(file), kept.join(file));
            files::create_dir(to.parent().unwrap_or(&to))?;
            files::rename(&from, &to).at("move", &from)?;
        }
        Ok(!made.is_empty())
    }
}

fn is_copy(file: &Path, original: &Path) -> bool {
    if file.is_symlink() {
        return original.is_symlink();
    }
    let size = |path: &Path| path.metadata().ok().map(|it| it.len());
    size(file) == size(original)
        && std::fs::read(file).is_ok_and(|it| std::fs::read(original).ok() == Some(it))
}
