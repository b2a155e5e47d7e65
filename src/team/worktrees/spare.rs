//! The spare worktree, in which we gate a commit that no member has: an accepted task on a later tip,
//! the team's branch without a rejected task, or a choice of tasks to merge.

use std::fs::File;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_64;

use super::Worktrees;
use super::create::{set_up_mark, unready_mark};
use super::repository::Repository;
use crate::model::{Gate, GateEvent, MemberName, Repo, refuse, text};
use crate::os::{Environment, command, files, lock};

/// The set-up command, and the gates of whoever holds the lock, may take this long.
const TIMEOUT: Duration = Duration::from_secs(3 * 3600);
/// This many passes are remembered, so that `merge` does not repeat the gates of `merge --check`.
const KEPT_PASSES: usize = 20;

impl Worktrees<'_> {
    /// Returns the set-up command for the worktree of `place`, which runs in the team's folder there.
    pub(in crate::team) fn set_up_command(
        &self,
        place: &MemberName,
        line: &str,
        env: &Environment,
    ) -> Command {
        let mut env = env.clone();
        self.team.fit_environment(Some(place), &mut env);
        let (words, original) = (Gate::shell(line), &self.team.record().folder);
        let (mut command, folder) =
            (env.command(words[0].as_ref()), self.team.folder_in(Some(place), original));
        command
            .args(&words[1..])
            .current_dir(&folder)
            .env("PWD", folder)
            .env("PANETEAM_FOLDER", original);
        self.team.command_at(place, command)
    }
}

impl Repository<'_> {
    pub(in crate::team) fn lock_spare(&self) -> Result<File> {
        lock::acquire(
            &self.team.worktrees().lock_path(&Repo::spare()),
            "the spare worktree",
            TIMEOUT,
        )
    }

    /// Nobody works there, so nothing in it has to be saved. The caller holds its lock.
    pub(in crate::team) fn check_out_spare(&self, commit: &str, env: &Environment) -> Result<()> {
        let (place, mark) = (Repo::spare(), set_up_mark(self.repo, &Repo::spare()));
        self.overwrite(&place, &self.enter(&place)?.head()?, commit, true)?;
        let Some(line) = self.team.spec().rules.worktrees.setup.as_ref().filter(|_| !mark.exists())
        else {
            return Ok(());
        };
        let ran = command::run_within(
            TIMEOUT,
            &mut self.team.worktrees().set_up_command(&place, line, env),
            &[],
        )?;
        if !ran.exit.is_some_and(|exit| exit.success()) {
            let (dir, said) =
                (self.repo.worktree(&place), text::ending(&(ran.stdout + &ran.stderr), 1500));
            refuse!("the set-up command has failed in {}: {}", dir.display(), said.trim(); "mend that; it runs there with no terminal");
        }
        files::write(&mark, &[]).map(drop)
    }

    /// Returns whether the files of `commit` have passed today's gates there, or there are no gates.
    pub(in crate::team) fn has_passed(&self, commit: &str) -> Result<bool> {
        Ok(self.pass_line(commit)?.is_none_or(|line| self.passes().contains(&line)))
    }

    pub(in crate::team) fn note_pass(&self, commit: &str) -> Result<()> {
        let passes = self.pass_line(commit)?.into_iter().chain(self.passes()).take(KEPT_PASSES);
        files::write(&self.passes_path(), Vec::from_iter(passes).join("\n").as_bytes()).map(drop)
    }

    pub(in crate::team) fn have_same_files(&self, one: &str, other: &str) -> Result<bool> {
        Ok(one == other || self.git.changed_files(one, other)?.is_empty())
    }

    pub(super) fn remove_spare(&self) -> Result<()> {
        self.git.remove_worktree(&self.repo.worktree(&Repo::spare()))?;
        files::remove_file(&unready_mark(self.repo, &Repo::spare()))?;
        files::remove_file(&set_up_mark(self.repo, &Repo::spare()))
    }

    fn pass_line(&self, commit: &str) -> Result<Option<String>> {
        let gates = Vec::from_iter(self.team.spec().rules.gates_at(GateEvent::TaskCompleted));
        if gates.is_empty() {
            return Ok(None);
        }
        Ok(Some(format!(
            "{} {:x}",
            self.git.read_commit(commit)?.tree,
            xxh3_64(&serde_json::to_vec(&gates)?)
        )))
    }

    fn passes(&self) -> Vec<String> {
        std::fs::read_to_string(self.passes_path())
            .unwrap_or_default()
            .lines()
            .map(str::to_owned)
            .collect()
    }

    fn passes_path(&self) -> std::path::PathBuf {
        self.team.store.state_dir().join("passed-trees")
    }
}
