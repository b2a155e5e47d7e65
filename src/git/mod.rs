//! The `git` program. Every call is built here, with a fixed locale and no repository but the one named.

mod checkout;
mod history;
mod merge;
mod moves;
mod recovery;
mod rescue;
mod submodules;
mod worktree;

use std::ffi::OsStr;
use std::io::Seek;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::Result;

pub use history::Commit;
pub use merge::Merge;
pub use moves::Obstacle;

use crate::model::{limits, refuse, text};
use crate::os::Environment;
use crate::os::command::file_with;
use crate::os::files::{self, At};

/// The first with `merge-tree --write-tree`, which merges without touching a checkout.
const OLDEST: [u32; 3] = [2, 38, 0];
/// What a git hook that runs us has set, for its own repository.
const REDIRECTIONS: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];
/// For a machine on which git does not know who the user is.
const STAND_IN: [&str; 4] = ["-c", "user.name=paneteam", "-c", "user.email=paneteam@localhost"];

/// With nobody there, a hook that asks or never ends would hold up the team.
const UNATTENDED: [&str; 4] =
    ["-c", "core.hooksPath=/dev/null", "-c", "merge.verifySignatures=false"];

/// Git, in one folder.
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
        env.remove_if(|name| REDIRECTIONS.contains(&name));
        env.set("LC_ALL", "C");
        // Or a look at a checkout could make its member's own git fail.
        env.set("GIT_OPTIONAL_LOCKS", "0");
        Ok(Self { program, env, dir: dir.to_owned(), is_unattended: false })
    }

    /// In the checkout whose top is `top`. If that is broken, git does not go on to one above it.
    pub fn at(&self, top: &Path) -> Self {
        let mut git = Self { dir: top.to_owned(), ..self.clone() };
        git.env.set("GIT_CEILING_DIRECTORIES", top.parent().unwrap_or(top));
        git
    }

    /// In a folder of this checkout.
    pub fn within(&self, folder: &Path) -> Self {
        Self { dir: folder.to_owned(), ..self.clone() }
    }

    /// For a checkout of ours, in which the user's hooks do not run.
    pub fn unattended(self) -> Self {
        Self { is_unattended: true, ..self }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn check_version(&self) -> Result<()> {
        let printed = self.line(&["version"])?;
        if text::version(&printed).is_some_and(|found| found < OLDEST) {
            refuse!("{printed} is too old for worktrees"; "install git {}.{} or later", OLDEST[0], OLDEST[1]);
        }
        Ok(())
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = self.env.command(&self.program);
        command.arg("-C").arg(&self.dir).args(["-c", "maintenance.auto=false"]);
        command
            .args(UNATTENDED.iter().filter(|_| self.is_unattended))
            .args(args)
            .stdin(Stdio::null());
        command
    }

    fn run(&self, args: &[&str]) -> Result<Vec<u8>> {
        self.finish(&mut self.command(args), &[0]).map(|output| output.stdout)
    }

    fn line(&self, args: &[&str]) -> Result<String> {
        self.run(args).map(|printed| line(&printed))
    }

    fn paths(&self, args: &[&str]) -> Result<Vec<PathBuf>> {
        self.run(args).map(|printed| paths(&printed))
    }

    /// For a question to which status 1 means "no".
    fn ask(&self, args: &[&str]) -> Result<Option<String>> {
        let output = self.finish(&mut self.command(args), &[0, 1])?;
        Ok(output.status.success().then(|| line(&output.stdout)))
    }

    /// Runs a command that reads `files` from its standard input.
    fn run_on(&self, args: &[&str], files: &[PathBuf], expected: &[i32]) -> Result<()> {
        let names = files.iter().flat_map(|file| [file.as_os_str().as_bytes(), &[0]]);
        let mut command = self.command(args);
        command
            .env("GIT_LITERAL_PATHSPECS", "1")
            .stdin(file_with(&Vec::from_iter(names).concat())?);
        self.finish(&mut command, expected).map(drop)
    }

    /// For a command that may run hooks. What they leave running would keep a pipe open.
    fn with_hooks(&self, command: &mut Command) -> Result<Output> {
        let mut said = tempfile::tempfile()?;
        let status = command
            .stdout(Stdio::null())
            .stderr(said.try_clone()?)
            .status()
            .at("run", &self.program)?;
        let stderr = said.rewind().and_then(|()| files::read_capped(said, limits::TEXT))?;
        Ok(Output { status, stdout: Vec::new(), stderr })
    }

    fn finish(&self, command: &mut Command, expected: &[i32]) -> Result<Output> {
        self.judge(command.output().at("run", &self.program)?, expected)
    }

    /// Any status but those `expected` is refused, in git's own words.
    fn judge(&self, output: Output, expected: &[i32]) -> Result<Output> {
        if !output.status.code().is_some_and(|code| expected.contains(&code)) {
            let said = Some(line(&output.stderr)).filter(|said| !said.is_empty());
            let said = said.unwrap_or_else(|| output.status.to_string());
            refuse!("git failed in {}: {}", self.dir.display(), text::ending(&said, 1500); "mend that, and try again");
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
