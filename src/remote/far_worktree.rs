//! Makes and removes a member's worktree on another host, and copies commits to and from it.
//!
//! Commits cross as git's packs, on the link itself. A `git fetch` would need a session of its own
//! and more round trips, and fails if a login script prints anything.

use std::fs::File;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::frames::Writer;
use super::member::FarMember;
use super::protocol::{CopiedFile, Request, WorktreeRequest};
use crate::git::{Git, is_object_id};
use crate::model::refuse;
use crate::os::files::At;

pub struct FarWorktree {
    pub member: FarMember,
    /// The repository at home.
    pub git: Git,
}

impl FarWorktree {
    /// Repairs the worktree after a crash. Returns false if it is still to be made.
    pub fn enter(&self) -> Result<bool> {
        self.call(WorktreeRequest::Enter, None)
    }

    /// Makes the host's repository if there is none, and returns whether it has the member's branch.
    pub fn prepare_repository(&self) -> Result<bool> {
        self.call(WorktreeRequest::PrepareRepository(self.git.repository_settings()?), None)
    }

    /// Makes the worktree, on a new branch at `start` if the member has none. It gets the folder
    /// `within`, and `copies` from the user's checkout.
    pub fn create(&self, start: &str, within: &Path, copies: &[PathBuf]) -> Result<()> {
        // Otherwise each of a host's members would send it the whole history.
        let alone = self.member.host.lock("history")?;
        self.send(start, None)?;
        drop(alone);
        let request = WorktreeRequest::Create { start: start.into(), within: within.into() };
        self.call(request, Some(&archive(self.git.dir(), copies)?))
    }

    /// Notes that the ignored files that are there now can be made again.
    pub fn note_set_up(&self) -> Result<()> {
        self.call(WorktreeRequest::NoteSetUp, None)
    }

    /// Removes the worktree and its branch. Returns the folders on the host that still hold something.
    pub fn remove(&self) -> Result<Vec<String>> {
        let kept: Vec<String> = self.call(WorktreeRequest::Remove, None)?;
        Ok(kept.iter().map(|folder| format!("{}:{folder}", self.member.host.name)).collect())
    }

    /// Returns where it is, unless the host keeps its state in a place of its own.
    pub fn location(&self) -> String {
        let place = &self.member.place;
        format!(
            "{}:.local/state/paneteam/.far/{}/{}/{}",
            self.member.host.name,
            place.project,
            place.run_name(),
            place.member
        )
    }

    pub fn describe(&self) -> String {
        format!("{}'s worktree on {}", self.member.place.member, self.member.host.name)
    }

    pub(super) fn ask<T: DeserializeOwned>(&self, call: &impl Serialize) -> Result<T> {
        self.call(WorktreeRequest::Git(serde_json::to_value(call)?), None)
    }

    pub(super) fn git_command(&self, arguments: &[String]) -> Command {
        let mut git = self.member.host.env.command("git".as_ref());
        self.member.command(git.args(arguments).current_dir(self.member.place.folder_at_home()))
    }

    /// Gives the host `commit`, under the ref `name` or else one of the member's own.
    pub(super) fn send(&self, commit: &str, name: Option<&str>) -> Result<()> {
        let name = name.map_or_else(|| self.member.place.last_sent_ref(), str::to_owned);
        let keep = || WorktreeRequest::Keep { commit: commit.into(), name: name.clone() };
        let Some(known): Option<Vec<String>> = self.call(keep(), None)? else { return Ok(()) };
        match self.call::<Option<Vec<String>>>(keep(), Some(&self.git.pack(commit, &known)?))? {
            None => Ok(()),
            Some(_) => {
                refuse!("{} lacks some of the history of {commit}", self.member.host.name; "run `git fsck` here and there")
            }
        }
    }

    /// Brings home a commit that the host has named.
    pub(super) fn fetch(&self, commit: &str) -> Result<()> {
        let host = &self.member.host;
        if !is_object_id(commit) {
            refuse!("{} has named something that is no commit", host.name; "check its paneteam with `paneteam doctor`");
        }
        if self.git.commit(commit)?.is_some() {
            return Ok(());
        }
        let request = self.request(WorktreeRequest::Pack(commit.into()));
        self.git.unpack(host.download(&request)?, true)
    }

    fn call<T: DeserializeOwned>(
        &self,
        request: WorktreeRequest,
        body: Option<&File>,
    ) -> Result<T> {
        self.member.host.call(&self.request(request), body)
    }

    fn request(&self, request: WorktreeRequest) -> Request {
        Request::Worktree(self.member.place.clone(), request)
    }
}

/// Returns a file with one frame for each of `files`, which start at `top`.
fn archive(top: &Path, files: &[PathBuf]) -> Result<File> {
    let archive = tempfile::tempfile()?;
    let writer = Writer::new(archive.try_clone()?);
    for path in files {
        let from = top.join(path);
        let mode = from.symlink_metadata().at("read", &from)?.permissions().mode();
        let copied = CopiedFile { path: path.clone(), mode, link: from.read_link().ok() };
        match copied.link {
            Some(_) => writer.send(&copied),
            None => File::open(&from).and_then(|file| writer.send_file(&copied, &file)),
        }
        .at("copy", &from)?;
    }
    Ok(archive)
}
