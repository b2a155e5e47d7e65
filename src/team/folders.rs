//! Finds the checkout that each member works in, and describes it for the member's briefing.

use std::path::{Path, PathBuf};

use crate::model::{MemberName, MemberSpec, Repo, TeamName, text};
use crate::store::Record;
use crate::team::Team;

impl Team {
    /// The folder that the member's program runs in.
    pub(super) fn workplace(&self, member: &MemberSpec) -> PathBuf {
        self.folder_in(self.has_worktree(member).then_some(&member.name), &member.folder)
    }

    pub(super) fn has_worktree(&self, member: &MemberSpec) -> bool {
        let repo = self.record().repo.as_ref();
        repo.is_some_and(|repo| repo.is_for(member) && repo.places.contains(&member.name))
    }

    pub(super) fn caller_with_worktree(&self) -> Option<&MemberSpec> {
        self.spec().find(&self.caller).filter(|it| self.has_worktree(it))
    }

    pub(super) fn own_worktree(&self) -> Option<PathBuf> {
        let member = self.caller_with_worktree()?;
        Some(self.record().repo.as_ref()?.worktree(&member.name))
    }

    /// Returns the branch of the worktree `place`. On another host it is named for the run, so that it
    /// need not be renamed there when the run is archived.
    pub(super) fn branch_of(&self, place: &MemberName) -> String {
        match self.record().repo.as_ref().filter(|repo| repo.hosts.contains_key(place)) {
            Some(repo) => {
                format!("paneteam/{}/{place}", repo.home.file_name().unwrap_or_default().display())
            }
            None => branch_name(self.name(), place),
        }
    }

    /// Maps a folder of the user's checkout to the same folder in the worktree of `place`.
    pub(super) fn folder_in(&self, place: Option<&MemberName>, folder: &Path) -> PathBuf {
        let moved = self.record().repo.as_ref().zip(place).and_then(|(repo, place)| {
            let within = folder.strip_prefix(&repo.top).ok()?;
            Some(repo.worktree(place).iter().chain(within).collect())
        });
        moved.unwrap_or_else(|| folder.to_owned())
    }

    /// Where the team's work is or would be checked out.
    pub(super) fn team_checkout(&self) -> PathBuf {
        let planned = || worktrees_home(self.store.state_dir(), self.record());
        let home = self.record().repo.as_ref().map_or_else(planned, |repo| repo.home.clone());
        home.join(Repo::team().as_str())
    }

    /// Tells a member with no worktree where the team's work is, if the team uses worktrees.
    pub fn team_work_hint(&self, member: &MemberName) -> Option<String> {
        let (repo, member) = (self.record().repo.as_ref()?, self.spec().find(member)?);
        let is_in_one = repo.locate(&self.workplace(member)).is_some_and(|it| it.0.is_some());
        (!is_in_one).then(|| {
            format!(
                "The team's finished work is not in your folder. It is on the branch {}, checked out in {}: \
                read, test and review it there. Merging it is the user's step, with `paneteam merge`.",
                branch_name(self.name(), &Repo::team()),
                self.team_checkout().display()
            )
        })
    }

    /// Describes the caller's folder for its briefing.
    pub(super) fn describe_workplace(&self) -> String {
        match (self.own_worktree(), self.team_work_hint(&self.caller)) {
            (Some(worktree), _) => format!(
                "You work in a git worktree of your own, {}, on the branch {}; stay in both. Each task starts there \
                from the team's latest work. complete_task commits your edits and lands them as one commit; `git add` any \
                file that a command has made. Nothing else lands, so for work that came with no task, add one for \
                yourself and complete it in the same turn.{}",
                worktree.display(),
                self.branch_of(&self.caller),
                self.describe_dev_server()
            ),
            (None, Some(pointer)) => format!(
                "{pointer} Teammates in worktrees get only what is committed, once its task is completed."
            ),
            (None, None) => {
                let own = self.spec().find(&self.caller).map(|member| self.workplace(member));
                let folder = own.unwrap_or_else(|| self.record().folder.clone());
                format!(
                    "You work in {}. Others share that folder, so change only what your work needs.",
                    folder.display()
                )
            }
        }
    }

    fn describe_dev_server(&self) -> String {
        let Some(line) = &self.spec().rules.worktrees.run else { return String::new() };
        let is_here = self.caller_with_worktree().is_some_and(|it| it.host.is_none());
        let log = format!(", with its output in {}", self.dev_server_log(&self.caller).display());
        format!(
            " `{}` is kept running there for you{}. Your ten ports start at $PANETEAM_PORT.",
            text::line(line, 200),
            if is_here { &log } else { "" }
        )
    }

    /// The file with the output of the member's `[worktrees] run` command.
    pub(super) fn dev_server_log(&self, member: &MemberName) -> PathBuf {
        self.store.member_dir(member).join("run.log")
    }

    /// Returns `path` relative to the team's folder, for display.
    pub fn shorten(&self, path: &Path) -> String {
        text::line(&path.strip_prefix(&self.record().folder).unwrap_or(path).to_string_lossy(), 300)
    }
}

/// Worktrees are kept outside the team's state folder, so that archiving and `rm` never move them
/// by accident.
pub fn worktrees_home(state_dir: &Path, record: &Record) -> PathBuf {
    let team = state_dir.file_name().unwrap_or_default().display();
    state_dir.with_file_name(".worktrees").join(format!("{team}-{}", text::head(&record.run, 6)))
}

pub fn branch_name(team: &TeamName, place: &MemberName) -> String {
    format!("paneteam/{team}/{place}")
}
