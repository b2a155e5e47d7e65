//! These methods read the state of a checkout, and change nothing.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Git;
use super::placeholders::is_placeholder;
use crate::model::{Pattern, refuse};
use crate::os::checkout;

/// Each of these files shows that git is in the middle of the operation beside it.
const OPERATION_FILES: [(&str, &str); 7] = [
    ("rebase-apply/applying", "am"),
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("BISECT_LOG", "bisect"),
];

/// These are the files that are not committed. Ignored files and a sandbox's placeholders do not
/// count.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct Changes {
    #[serde(serialize_with = "as_texts")]
    pub tracked: Vec<PathBuf>,
    #[serde(serialize_with = "as_texts")]
    pub untracked: Vec<PathBuf>,
}

/// A name that is not UTF-8 is only ever shown, so it may lose some bytes.
fn as_texts<S: serde::Serializer>(files: &[PathBuf], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(files.iter().map(|file| file.to_string_lossy()))
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.tracked.is_empty() && self.untracked.is_empty()
    }
    pub fn all(self) -> Vec<PathBuf> {
        [self.tracked, self.untracked].concat()
    }
}

impl Git {
    /// Returns the top folder of the checkout that this folder is in.
    pub fn top(&self) -> Result<PathBuf> {
        Ok(PathBuf::from(self.line(&["rev-parse", "--show-toplevel"])?).canonicalize()?)
    }

    /// Returns the git folder that all checkouts of this repository share.
    pub fn common_dir(&self) -> Result<PathBuf> {
        Ok(self.dir.join(self.line(&["rev-parse", "--git-common-dir"])?).canonicalize()?)
    }

    pub fn head(&self) -> Result<String> {
        let Some(head) = self.commit("HEAD")? else {
            refuse!("{} has no commit yet", self.dir.display(); "make a first commit");
        };
        Ok(head)
    }

    /// Returns `None` if HEAD is detached.
    pub fn branch(&self) -> Result<Option<String>> {
        let full = self.query(&["symbolic-ref", "--quiet", "HEAD"])?;
        Ok(full.and_then(|name| name.strip_prefix("refs/heads/").map(str::to_owned)))
    }

    pub fn changes(&self) -> Result<Changes> {
        let args = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"];
        let mut changes = Changes::default();
        for entry in self.run(&args)?.split(|&byte| byte == 0) {
            let Some((code, path)) = entry.split_at_checked(3) else { continue };
            let list = if code == b"?? " { &mut changes.untracked } else { &mut changes.tracked };
            list.push(OsStr::from_bytes(path).into());
        }
        changes.untracked.retain(|file| !is_placeholder(&self.dir.join(file)));
        Ok(changes)
    }

    /// Returns the operation, such as "merge" or "rebase", that has been started and not finished.
    pub fn operation_in_progress(&self) -> Result<Option<&'static str>> {
        let dir = self.git_dir()?;
        for (name, operation) in OPERATION_FILES {
            let may_be_ref = name.ends_with("_HEAD") && dir.join("reftable").exists();
            if dir.join(name).exists() || (may_be_ref && self.commit(name)?.is_some()) {
                return Ok(Some(operation));
            }
        }
        Ok(None)
    }

    pub fn is_index_locked(&self) -> Result<bool> {
        Ok(self.git_dir()?.join("index.lock").exists())
    }

    /// Returns the ignored files at or below `paths`, which start at this folder.
    pub fn ignored_below(&self, paths: &[&str]) -> Result<Vec<PathBuf>> {
        let list = ["--literal-pathspecs", "ls-files", "-z", "--others", "--ignored"];
        self.paths(&[&list[..], &["--exclude-standard", "--"], paths].concat())
    }

    /// Returns the ignored files below this folder that match any of `patterns`.
    pub fn ignored(&self, patterns: &[Pattern]) -> Result<Vec<PathBuf>> {
        if patterns.is_empty() {
            return Ok(Vec::new());
        }
        let patterns = Vec::from_iter(patterns.iter().map(Pattern::split));
        let below = |start| format!(":(literal){}", Path::new(".").join(start).display());
        let starts = BTreeSet::from_iter(patterns.iter().map(|(start, _)| below(start)));
        let mut args = vec!["ls-files", "-z", "--others", "--ignored", "--exclude-standard"];
        args.extend(starts.iter().map(String::as_str));
        let mut found = self.paths(&args)?;
        found.retain(|file| {
            patterns.iter().any(|(start, fits)| file.strip_prefix(start).is_ok_and(fits))
        });
        Ok(found)
    }

    /// Returns the git folder that belongs to this checkout alone.
    pub(super) fn git_dir(&self) -> Result<PathBuf> {
        let Some(dir) = checkout::git_dir(&self.dir) else {
            refuse!("{} is no longer a git checkout", self.dir.display(); "restore it; `paneteam up` restores a member's worktree");
        };
        Ok(dir)
    }
}
