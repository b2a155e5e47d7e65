//! The first step of a landing: what the member has left is committed, and all of its work is saved
//! as the task's change.

use std::time::Duration;

use anyhow::Result;

use super::lander::Lander;
use super::queue_view::update_submitted;
use super::verdict::Objection;
use crate::model::{Gate, MemberSpec, Task, TaskChange, text};
use crate::os::command;
use crate::team::worktrees::{Repository, Trouble};

/// How much of the end of a commit hook's output goes back to the member.
const FEEDBACK_BYTES: usize = 6000;

impl Lander<'_> {
    pub(super) fn commit(&mut self, task: &Task) -> Result<()> {
        let (Some(repository), Some(member)) =
            (self.repository, self.team.spec().find(&self.owner))
        else {
            return self.record_change(task, None);
        };
        let endings = self.await_endings();
        let made = match self.commit_the_rest(repository, member, task)? {
            // The commit may have been cut short, and is then made again.
            _ if self.endings() != endings => return Ok(()),
            Some(trouble) => Err(trouble),
            None => repository.make_change(&self.owner, task)?,
        };
        match made {
            Ok(change) => self.record_change(task, change),
            Err(trouble) => self.verdicts().refuse(task.id, &Objection::Trouble(trouble)),
        }
    }

    /// This runs the user's commit hooks.
    fn commit_the_rest(
        &mut self,
        repository: &Repository<'_>,
        member: &MemberSpec,
        task: &Task,
    ) -> Result<Option<Trouble>> {
        let changes = match repository.uncommitted(member)? {
            Ok(changes) if !changes.is_empty() => changes,
            nothing_to_commit => return Ok(nothing_to_commit.err()),
        };
        let (mut commit, message) = repository.commit_command(&member.name, task, &changes)?;
        let timeout = Duration::from_secs_f64(Gate::DEFAULT_SECONDS);
        let is_wanted = || self.view.is_still(|_, _| true);
        let ran = command::run_while(timeout, &mut commit, message.as_bytes(), is_wanted)?;
        self.check_link(ran.exit.is_some_and(|exit| exit.code().is_none()))?;
        let said = text::ending(format!("{}\n{}", ran.stdout, ran.stderr).trim(), FEEDBACK_BYTES);
        let trouble =
            Trouble::new(format!("its work could not be committed:\n{said}"), "mend that");
        Ok(ran.exit.is_none_or(|exit| !exit.success()).then_some(trouble))
    }

    fn record_change(&self, task: &Task, change: Option<TaskChange>) -> Result<()> {
        update_submitted(self.team, task.id, &self.owner, |task| {
            let meta = task.meta_mut();
            meta.submission.iter_mut().for_each(|submission| submission.is_committed = true);
            meta.change.clone_from(&change);
        })
    }
}
