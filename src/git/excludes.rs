//! Has git ignore files in every worktree of a repository, with no change to a tracked file.

use std::io::Write;

use anyhow::Result;

use super::Git;
use crate::os::files::{self, At};

impl Git {
    /// Adds to `info/exclude` those patterns of folders that git does not ignore yet, and returns
    /// them. One that starts with a slash is in this folder.
    pub fn exclude<'a>(&self, patterns: impl Iterator<Item = &'a str>) -> Result<Vec<String>> {
        let prefix = self.query(&["rev-parse", "--show-prefix"])?.unwrap_or_default();
        let mut added = Vec::new();
        for pattern in patterns {
            let example = pattern.trim_start_matches('/').replace('*', "any") + "any";
            if self.query(&["check-ignore", &example])?.is_none() {
                added.push(
                    pattern.strip_prefix('/').map_or(pattern.into(), |it| format!("/{prefix}{it}")),
                );
            }
        }
        if !added.is_empty() {
            let folder = self.common_dir()?.join("info");
            files::create_dir(&folder)?;
            let path = folder.join("exclude");
            writeln!(files::open_to_append(&path)?, "\n{}", added.join("\n")).at("write", &path)?;
        }
        Ok(added)
    }
}
