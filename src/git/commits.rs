//! These methods read and write commits whole, many in one call of git where they can.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use super::{FALLBACK_IDENTITY, Git};
use crate::os::command::file_with;

const AUTHOR_VARIABLES: [&str; 3] = ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE"];

#[derive(Debug, Clone, Default)]
pub struct CommitData {
    pub id: String,
    pub tree: String,
    pub parents: Vec<String>,
    /// The name, the address and the date. If there are none, git uses the user's.
    pub author: Vec<String>,
    pub message: String,
}

/// Maps each file that differs to its mode and blob before and after.
pub type FileChanges = BTreeMap<PathBuf, [String; 2]>;

impl CommitData {
    /// Returns the first parent, or an empty text for a first commit.
    pub fn parent(&self) -> &str {
        self.parents.first().map_or("", String::as_str)
    }
}

impl Git {
    pub fn read_commit(&self, id: &str) -> Result<CommitData> {
        self.read_commits(&["--no-walk"], &[id])?.pop().context("git has listed no commit")
    }

    /// Returns the commits that `git log` selects by these options and revisions.
    pub fn read_commits(&self, options: &[&str], revisions: &[&str]) -> Result<Vec<CommitData>> {
        let format = "--format=%H%n%T%n%P%n%an%n%ae%n@%ad%n%B";
        let mut log = self.command(&["log", "--no-show-signature", "--encoding=UTF-8", "-z"]);
        log.args(["--date=raw", format]).args(options).args(["--stdin", "--"]);
        log.stdin(file_with((revisions.join("\n") + "\n").as_bytes())?);
        let printed = self.run_checked(&mut log, &[0])?.stdout;
        let parse = |record: &str| {
            let mut lines = record.splitn(7, '\n').map(str::to_owned);
            Some(CommitData {
                id: lines.next()?,
                tree: lines.next()?,
                parents: lines.next()?.split_whitespace().map(str::to_owned).collect(),
                author: lines.by_ref().take(3).collect(),
                message: lines.next()?,
            })
        };
        Ok(String::from_utf8_lossy(&printed).split('\0').filter_map(parse).collect())
    }

    /// Returns what has changed from the first commit of each pair to the second.
    pub fn file_changes(&self, pairs: &[(&str, &str)]) -> Result<Vec<FileChanges>> {
        let input = String::from_iter(pairs.iter().map(|(from, to)| format!("{to} {from}\n")));
        let mut diff = self.command(&["diff-tree", "--stdin", "-r", "-z", "--always", "--root"]);
        let printed = self.run_checked(diff.stdin(file_with(input.as_bytes())?), &[0])?.stdout;
        let (mut all, mut fields) = (Vec::new(), printed.split(|&byte| byte == 0));
        while let Some(field) = fields.next().filter(|field| !field.is_empty()) {
            let field = String::from_utf8_lossy(field);
            match (&Vec::from_iter(field.trim_start_matches(':').split(' '))[..], all.last_mut()) {
                ([old_mode, new_mode, old, new, _], Some(changes)) => {
                    let path = OsStr::from_bytes(fields.next().unwrap_or_default());
                    let sides = [format!("{old_mode} {old}"), format!("{new_mode} {new}")];
                    FileChanges::insert(changes, path.into(), sides);
                }
                _ => all.push(FileChanges::new()),
            }
        }
        anyhow::ensure!(all.len() == pairs.len(), "git has not compared every pair of commits");
        Ok(all)
    }

    /// Makes a commit of `tree` on top of `parent`, with the author and the message of `like`. It is
    /// signed if the user's git signs.
    pub fn commit_on(&self, parent: &str, tree: String, like: &CommitData) -> Result<CommitData> {
        let signs = self.query(&["config", "--type=bool", "commit.gpgsign"])?;
        let data = CommitData { tree, parents: vec![parent.to_owned()], ..like.clone() };
        self.write_commit(data, signs.as_deref() == Some("true"))
    }

    /// Makes a commit that is for our own use, and so is not signed.
    pub fn commit_tree(&self, tree: &str, parents: &[&str], message: &str) -> Result<String> {
        let parents = parents.iter().map(|&parent| parent.to_owned()).collect();
        let (tree, message) = (tree.to_owned(), message.to_owned());
        Ok(self
            .write_commit(CommitData { tree, parents, message, ..Default::default() }, false)?
            .id)
    }

    /// Makes the commit that `data` describes, without moving any ref.
    pub fn write_commit(&self, data: CommitData, signs: bool) -> Result<CommitData> {
        let write = |identity: &[&str]| -> Result<_> {
            let mut command = self.command(identity);
            command.args(["-c", "i18n.commitEncoding=UTF-8", "commit-tree", &data.tree]);
            command.args(data.parents.iter().flat_map(|parent| ["-p", parent]));
            command.args(signs.then_some("-S")).envs(AUTHOR_VARIABLES.iter().zip(&data.author));
            self.run_checked(command.stdin(file_with(data.message.as_bytes())?), &[0])
        };
        let printed = write(&[]).or_else(|error| write(&FALLBACK_IDENTITY).or(Err(error)))?;
        Ok(CommitData { id: super::line(&printed.stdout), ..data })
    }

    /// Stages the files `new`. Returns the arguments of git that commit them and all changes to
    /// tracked files, with the message on standard input.
    pub fn stage_for_commit(&self, new: &[PathBuf]) -> Result<Vec<String>> {
        if !new.is_empty() {
            let add = ["add", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul"];
            self.run_with_files(&add, new, &[0])?;
        }
        let is_known = self.run(&["var", "GIT_COMMITTER_IDENT"]).is_ok();
        let identity = FALLBACK_IDENTITY.iter().filter(|_| !is_known);
        let commit =
            ["commit", "--all", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-"];
        Ok(identity.chain(&commit).map(|&word| word.to_owned()).collect())
    }

    /// Makes this folder a repository with one commit of its files. The user's hooks and signing are
    /// off in it.
    pub fn init_scratch(&self, message: &str) -> Result<()> {
        self.check_version()?;
        self.run(&["init", "--quiet", "--initial-branch=main"])?;
        for setting in [
            FALLBACK_IDENTITY[1],
            FALLBACK_IDENTITY[3],
            super::UNATTENDED[1],
            "commit.gpgsign=false",
        ] {
            self.run(&Vec::from_iter(["config"].into_iter().chain(setting.split('='))))?;
        }
        self.run(&["add", "--all", "--force"])?;
        self.run(&["commit", "--quiet", "--message", message]).map(drop)
    }

    /// Returns a call of git that runs the user's hooks, even in a checkout that we manage.
    pub fn command_with_hooks(&self, args: &[String]) -> Command {
        let mut command = Self { is_unattended: false, ..self.clone() }.command(&[]);
        command.args(args);
        command
    }
}
