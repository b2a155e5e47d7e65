//! Making one change of a member's work on a task, and checking that change out for its gates.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::delivered::without_trailers;
use super::member_worktree::Trouble;
use super::repository::{Repository, full, named};
use crate::git::{Changes, CommitData, Picked};
use crate::model::{
    MemberName, MemberSpec, Repo, Task, TaskChange, TaskId, WorktreeContents, text,
};

use crate::remote::Checkout;

impl Repository<'_> {
    /// Returns what the member has left for us to commit: changes to tracked files, and the new files
    /// that its edit tools made. Any other new file may be litter or may be work, so it has to say which.
    pub(in crate::team) fn uncommitted(
        &self,
        member: &MemberSpec,
    ) -> Result<Result<Changes, Trouble>> {
        let worktree = self.enter(&member.name)?;
        if let Some(trouble) = self.detour(&member.name)? {
            return Ok(Err(trouble));
        }
        let (mut changes, edited) =
            (worktree.changes()?, self.team.worktrees().edited_files(&member.name));
        let unknown =
            Vec::from_iter(changes.untracked.extract_if(.., |file| !edited.contains(file)));
        let submodules = worktree.repositories_among(&changes.tracked)?;
        // A member that has not asked for its worktree only runs things, which may leave new files about.
        Ok(if !unknown.is_empty() && member.worktree.is_some() {
            let why = format!("these new files are not committed: {}", named(&unknown));
            Err(Trouble::new(
                why,
                "`git add` those that belong to the task, remove or ignore the rest",
            ))
        } else if !submodules.is_empty() {
            let why = format!(
                "these submodules have changes that are not committed: {}",
                named(&submodules)
            );
            Err(Trouble::new(why, "commit them, or run `git submodule update`"))
        } else {
            Ok(changes)
        })
    }

    /// Stages what is uncommitted. Returns the command that commits it with the user's hooks, and
    /// the message for its standard input.
    pub(in crate::team) fn commit_command(
        &self,
        member: &MemberName,
        task: &Task,
        changes: &Changes,
    ) -> Result<(Command, String)> {
        // A message of the member's own is more likely to satisfy a `commit-msg` hook.
        let head = self.worktree(member).head()?;
        let own = self
            .own_commits(member, task.id, &head)?
            .1
            .pop()
            .map(|last| without_trailers(&last.message));
        let command = self.worktree(member).commit_command(&changes.untracked)?;
        Ok((
            command,
            own.filter(|it| !it.is_empty()).unwrap_or_else(|| text::line(&task.subject, 200)),
        ))
    }

    /// Saves what the member has committed as the task's change. It is `None` if nothing has changed.
    pub(in crate::team) fn make_change(
        &self,
        member: &MemberName,
        task: &Task,
    ) -> Result<Result<Option<TaskChange>, Trouble>> {
        let (worktree, mut head) = (self.worktree(member), self.read_head(member)?);
        let (base, commits) = self.own_commits(member, task.id, &head.id)?;
        if head.id == base {
            return Ok(Ok(None));
        }
        let changes = self.git.file_changes(&[(&base, &head.id)])?.remove(0);
        let placeholders = worktree.placeholders_among(&crate::git::new_empty_files(&changes))?;
        if changes.len() == placeholders.len() {
            return Ok(Ok(None));
        }
        head.tree = self.git.tree_without(&head.tree, &placeholders)?;
        let marked = worktree.files_with_new_conflict_markers(&base)?;
        if !marked.is_empty() {
            let why = format!("there are conflict markers in {}", named(&marked));
            return Ok(Err(Trouble::new(why, "keep what each side needs")));
        }
        let mut messages = Vec::from_iter(commits.iter().map(|it| without_trailers(&it.message)));
        messages.dedup();
        let message = Some(messages.join("\n\n")).filter(|it| !it.trim().is_empty());
        let message = self
            .with_trailers(&message.unwrap_or_else(|| text::line(&task.subject, 200)), &[task.id]);
        let author = commits.into_iter().next().map(|first| first.author).unwrap_or_default();
        self.save_change(task.id, base, CommitData { message, author, ..head })
            .map(|change| Ok(Some(change)))
    }

    /// Returns the change as a commit on top of `on`, or `on` if that has it already. It is `None`
    /// if they conflict.
    pub(in crate::team) fn stack(&self, change: &TaskChange, on: &str) -> Result<Option<String>> {
        Ok(match self.pick(change, on)?.1 {
            Picked::Clean(commit) => Some(commit.id),
            Picked::Empty => Some(on.to_owned()),
            Picked::Conflict { .. } => None,
        })
    }

    /// Returns in which files the change conflicts with `on`.
    pub(in crate::team) fn describe_conflict(
        &self,
        change: &TaskChange,
        on: &str,
    ) -> Result<String> {
        let Picked::Conflict { files, .. } = self.pick(change, on)?.1 else {
            anyhow::bail!("a change no longer conflicts")
        };
        Ok(conflict_in(&files))
    }

    /// Puts a change that was sent back into the member's clean worktree. Returns what to tell it.
    pub(super) fn restore_change(
        &self,
        member: &MemberName,
        change: &TaskChange,
    ) -> Result<String> {
        let head = self.worktree(member).head()?;
        let (commit, rest) = match self.pick(change, &head)? {
            (_, Picked::Clean(commit)) => (commit.id, String::new()),
            (_, Picked::Empty) => {
                return Ok("The team's branch has all of that attempt's change by now.".to_owned());
            }
            (data, Picked::Conflict { tree, files }) => {
                let marked = self.git.write_commit(
                    CommitData { tree, parents: vec![head.clone()], ..data },
                    false,
                )?;
                (
                    marked.id,
                    format!(
                        " It conflicts in {}: keep what each side needs, and remove any markers.",
                        named(&files)
                    ),
                )
            }
        };
        self.overwrite(member, &head, &commit, false)?;
        Ok(format!(
            "That attempt's change is in your worktree, as a commit on top of the team's latest work.{rest} \
            Mend it there. Your result replaces the earlier one, so describe the whole task in it."
        ))
    }

    /// Checks out the change on top of `on`, with both sides in each file that conflicts.
    pub(in crate::team) fn show_conflict(
        &self,
        member: &MemberName,
        task: TaskId,
        change: &TaskChange,
        on: &str,
    ) -> Result<Trouble> {
        let (data, Picked::Conflict { tree, files }) = self.pick(change, on)? else {
            anyhow::bail!("task {task} no longer conflicts");
        };
        let why = conflict_in(&files);
        if !self
            .team
            .spec()
            .find(member)
            .is_some_and(|it| it.agent == crate::model::AgentKind::Exec)
        {
            let marked = self
                .git
                .write_commit(CommitData { tree, parents: vec![on.to_owned()], ..data }, false)?;
            self.check_out(member, task, change, on, &marked.id, false)?;
        }
        let worktree = self.worktree(member);
        worktree.share_ref(&change.saved_as, &change.commit)?;
        let files = worktree.files_without_conflict_markers(&files)?;
        let remedy = match files.is_empty() {
            true => {
                "both sides are in those files, between conflict markers: keep what each side needs"
                    .to_owned()
            }
            false => format!(
                "these, which are binary or deleted on one side, show only one side and no markers: {}. \
                Your side is in {}. In each file, keep what each side needs",
                named(&files),
                change.saved_as
            ),
        };
        Ok(Trouble::new(why, remedy))
    }

    /// Moves the member's worktree to `commit`, which is the task's change on top of `on`. Whatever
    /// else has come into the worktree since the task was completed is saved first, and its member is
    /// told. With `is_untouched`, the caller has only just found that there is nothing of the kind.
    pub(in crate::team) fn check_out(
        &self,
        member: &MemberName,
        task: TaskId,
        change: &TaskChange,
        on: &str,
        commit: &str,
        is_untouched: bool,
    ) -> Result<()> {
        let worktree = self.enter(member)?;
        let (head, own) = (self.read_head(member)?, self.git.read_commit(&change.commit)?);
        let (is_own, is_on_branch) =
            (own.parents.contains(&head.id), self.detour(member)?.is_none());
        let contents = WorktreeContents { base: Some(on.to_owned()), task: Some(task) };
        // If nothing has landed since the task started, its files are in place already.
        let has_asked_for_worktree =
            self.team.spec().find(member).is_some_and(|it| it.worktree.is_some());
        let is_in_place = is_own && is_on_branch && head.tree == own.tree && on == change.base;
        if is_untouched
            && has_asked_for_worktree
            && is_in_place
            && self.team.host_of(member).is_none()
        {
            self.git.set_refs(&[(&full(&self.branch(member)), commit, Some(&head.id))])?;
            return self.record_contents(member, contents);
        }
        let changes = worktree.changes()?;
        // Each commit that we have checked out for this change has its message, or is its base.
        let is_ours = head.message == own.message
            || self.summary()?.member(member).worktree.base == Some(head.id.clone());
        let is_saved = (is_own || is_ours) && is_on_branch;
        // No gate has run on the member's own commit, so a new file there is the member's.
        let has_new_work = is_own && has_asked_for_worktree && !changes.is_empty();
        if !is_saved || !changes.tracked.is_empty() || has_new_work {
            let saved = self.save(member, &self.snapshot(member)?)?;
            let notice = format!(
                "Your worktree changed after task {task} was completed. That is no part of the task, and is saved as {saved}."
            );
            self.tell(member, &notice)?;
        } else if !changes.is_empty() {
            self.save_for_task(task, &self.snapshot(member)?)?;
        }
        self.overwrite(member, &head.id, commit, !is_saved || !changes.is_empty())?;
        self.record_contents(member, contents)
    }

    /// Returns how the worktree of `place` differs from `commit`, which was checked out for the gates.
    pub(in crate::team) fn changed_by_gates(
        &self,
        place: &MemberName,
        commit: &str,
    ) -> Result<Changes> {
        let worktree = self.enter(place)?;
        let (mut changes, head) = (worktree.changes()?, worktree.head()?);
        if head != commit {
            changes.tracked.extend(self.git.changed_files(commit, &head)?);
        }
        Ok(changes)
    }

    /// Returns the tracked files that differ from `commit` after its gates. The new files that the
    /// gates have left are saved under the task's ref, and removed.
    pub(in crate::team) fn clean_after_gates(
        &self,
        member: &MemberName,
        task: TaskId,
        commit: &str,
    ) -> Result<Vec<PathBuf>> {
        let Changes { tracked, untracked } = self.changed_by_gates(member, commit)?;
        if tracked.is_empty() && !untracked.is_empty() && Repo::has_branch(member) {
            self.save_for_task(task, &self.snapshot(member)?)?;
            self.worktree(member).discard_leftovers()?;
        }
        Ok(tracked)
    }

    fn pick(&self, change: &TaskChange, on: &str) -> Result<(CommitData, Picked)> {
        let mut both =
            self.git.read_commits(&["--no-walk=unsorted"], &[&change.commit, on])?.into_iter();
        let (Some(data), Some(onto)) = (both.next(), both.next()) else {
            anyhow::bail!("git has listed no commit")
        };
        self.git.pick(&data, &onto).map(|picked| (data, picked))
    }

    fn read_head(&self, member: &MemberName) -> Result<CommitData> {
        match self.worktree(member) {
            Checkout::Here(git) => git.read_commit("HEAD"),
            far => self.git.read_commit(&far.head()?),
        }
    }

    /// Returns the commit that the member's work started from, and its commits up to `head`, oldest first.
    fn own_commits(
        &self,
        member: &MemberName,
        task: TaskId,
        head: &str,
    ) -> Result<(String, Vec<CommitData>)> {
        let summary = self.summary()?;
        let contents = WorktreeContents { task: Some(task), ..summary.member(member).worktree };
        let base = self.work_base(&contents, head, summary.team_branch.tip())?;
        let commits =
            self.git.read_commits(&["--no-merges", "--reverse"], &[head, &format!("^{base}")])?;
        Ok((base, commits))
    }
}

fn conflict_in(files: &[PathBuf]) -> String {
    format!("its change conflicts with the team's branch in {}", named(files))
}
