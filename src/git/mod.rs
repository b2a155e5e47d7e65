//! This module builds every call of `git`. It fixes the locale, and uses only the named repository.

mod checkout;
mod commits;
mod diff;
mod diff_batch;
mod excludes;
mod github;
mod history;
mod ignored_files;
mod locks;
mod merge;
mod move_checkout;
mod placeholders;
mod preparation;
mod recovery;
mod remote;
mod snapshot;
mod submodules;
mod transfer;
mod uncommitted;
mod worktree;

use std::ffi::OsStr;
use std::io::Seek;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::Result;

pub use checkout::Changes;
pub use commits::{CommitData, FileChanges};
pub use diff::{DiffLines, FileStat};
pub use github::{Forge, GitHub, PullRequest};
pub use history::{Commit, Ref};
pub use merge::Picked;
pub use placeholders::new_empty_files;
pub use remote::{Remote, RemoteBranches};
pub use transfer::{RepositorySettings, is_object_id};
pub use uncommitted::{Difference, TreeEdits};

use crate::model::{limits, refuse, text};
use crate::os::Environment;
use crate::os::command::file_with;
use crate::os::files::{self, At};

/// This version added `merge-tree --write-tree`, which merges without touching a checkout.
const MIN_VERSION: [u32; 3] = [2, 38, 0];
/// If a git hook runs paneteam, these variables point at the hook's repository.
const REPOSITORY_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];
/// We commit under this name on a machine where git does not know who the user is.
const FALLBACK_IDENTITY: [&str; 4] =
    ["-c", "user.name=paneteam", "-c", "user.email=paneteam@localhost"];
/// Nobody watches our checkouts, so a hook that prompts or never ends would block the team.
const UNATTENDED: [&str; 2] = ["-c", "core.hooksPath=/dev/null"];

/// A `Git` runs commands in one folder.
#[derive(Clone)]
pub struct Git {
    program: PathBuf,
    env: Environment,
    dir: PathBuf,
    is_unattended: bool,
}

impl Git {
    pub fn new(mut env: Environment, dir: &Path) -> Result<Self> {
        let Some(program) = env.find("git", dir) else {
            refuse!("git is not on PATH"; "install git, which worktrees need");
        };
        env.remove_if(|name| REPOSITORY_VARIABLES.contains(&name));
        env.set("LC_ALL", "C");
        // Otherwise reading the status could take a lock, and make the member's own git fail.
        env.set("GIT_OPTIONAL_LOCKS", "0");
        Ok(Self { program, env, dir: dir.to_owned(), is_unattended: false })
    }

    /// Returns a `Git` for the checkout at `top`. If that is broken, git does not use one above it.
    pub fn at(&self, top: &Path) -> Self {
        let mut git = Self { dir: top.to_owned(), ..self.clone() };
        git.env.set("GIT_CEILING_DIRECTORIES", top.parent().unwrap_or(top));
        git
    }

    /// Returns a `Git` for another folder of the same checkout.
    pub fn within(&self, folder: &Path) -> Self {
        Self { dir: folder.to_owned(), ..self.clone() }
    }

    /// Turns off the user's hooks. Use it for the checkouts that we manage.
    pub fn unattended(self) -> Self {
        Self { is_unattended: true, ..self }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn check_version(&self) -> Result<()> {
        let printed = self.line(&["version"])?;
        if text::version(&printed).is_some_and(|found| found < MIN_VERSION) {
            refuse!("{printed} is too old for worktrees"; "install git {}.{} or later", MIN_VERSION[0], MIN_VERSION[1]);
        }
        Ok(())
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = self.env.command(&self.program);
        command.arg("-C").arg(&self.dir).args(["-c", "maintenance.auto=false"]);
        command.args(UNATTENDED.iter().filter(|_| self.is_unattended));
        command.args(args).stdin(Stdio::null());
        command
    }

    fn run(&self, args: &[&str]) -> Result<Vec<u8>> {
        self.run_checked(&mut self.command(args), &[0]).map(|output| output.stdout)
    }

    fn line(&self, args: &[&str]) -> Result<String> {
        self.run(args).map(|printed| line(&printed))
    }

    fn paths(&self, args: &[&str]) -> Result<Vec<PathBuf>> {
        self.run(args).map(|printed| paths(&printed))
    }

    /// Runs a command for which status 1 means "no", and returns `None` in that case.
    fn query(&self, args: &[&str]) -> Result<Option<String>> {
        let output = self.run_checked(&mut self.command(args), &[0, 1])?;
        Ok(output.status.success().then(|| line(&output.stdout)))
    }

    /// Runs a command that reads `files` from its standard input.
    fn run_with_files(&self, args: &[&str], files: &[PathBuf], expected: &[i32]) -> Result<()> {
        let names = files.iter().flat_map(|file| [file.as_os_str().as_bytes(), &[0]]);
        let mut command = self.command(args);
        command.stdin(file_with(&Vec::from_iter(names).concat())?);
        command.env("GIT_LITERAL_PATHSPECS", "1");
        self.run_checked(&mut command, expected).map(drop)
    }

    /// Collects errors in a file, since a process that a hook leaves behind would hold a pipe open.
    fn run_with_hooks(&self, command: &mut Command) -> Result<Output> {
        let mut errors = tempfile::tempfile()?;
        command.stdout(Stdio::null()).stderr(errors.try_clone()?);
        let status = command.status().at("run", &self.program)?;
        let stderr = errors.rewind().and_then(|()| files::read_capped(errors, limits::TEXT))?;
        Ok(Output { status, stdout: Vec::new(), stderr })
    }

    fn run_checked(&self, command: &mut Command, expected: &[i32]) -> Result<Output> {
        self.check_status(command.output().at("run", &self.program)?, expected)
    }

    /// Turns a status that is not `expected` into a refusal that quotes git's message.
    fn check_status(&self, output: Output, expected: &[i32]) -> Result<Output> {
        if !output.status.code().is_some_and(|code| expected.contains(&code)) {
            let message = Some(line(&output.stderr)).filter(|message| !message.is_empty());
            let message = message.unwrap_or_else(|| output.status.to_string());
            refuse!("git failed in {}: {}", self.dir.display(), text::ending(&message, 1500); "fix that, and try again");
        }
        Ok(output)
    }
}

fn line(printed: &[u8]) -> String {
    String::from_utf8_lossy(printed).trim_end_matches('\n').to_owned()
}

fn paths(listing: &[u8]) -> Vec<PathBuf> {
    let names = listing.split(|&byte| byte == 0).filter(|path| !path.is_empty());
    names.map(|path| OsStr::from_bytes(path).into()).collect()
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::model::properties::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_name_survives_a_listing(names in vec(vec(1..=255u8, 1..6), 0..5)) {
            let listing = Vec::from_iter(names.iter().flat_map(|name| name.iter().copied().chain([0])));
            let read = paths(&listing).into_iter().map(|path| path.as_os_str().as_bytes().to_vec());
            prop_assert_eq!(Vec::from_iter(read), names);
        }
    }
}
