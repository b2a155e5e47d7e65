//! Collects the events to tell a user who has been away.

use std::collections::{BTreeMap, BTreeSet};

use super::{Event, MemberName, State, TaskAction, TaskId, text};

#[derive(Debug, Default)]
pub struct MissedEvents {
    /// Each task's title.
    pub completed: BTreeMap<TaskId, String>,
    /// Each task's title and why it failed, unless it has been completed, retried, reassigned or removed since.
    pub failed: BTreeMap<TaskId, String>,
    /// The members that have "crashed", "failed", "joined" or "stopped", by that word.
    pub members: BTreeMap<&'static str, BTreeSet<MemberName>>,
    /// A member has begun to wait for a person, or has written to the user.
    pub needed_user: bool,
}

impl MissedEvents {
    pub fn apply(&mut self, event: Event) {
        match event {
            // A task that was imported as already completed was not done by this team.
            Event::Task { action: TaskAction::Completed | TaskAction::Imported, task, .. }
                if task.is_completed() && task.meta().rev > 1 =>
            {
                self.failed.remove(&task.id);
                self.completed.insert(task.id, task.title());
            }
            // A second release fails a task too.
            Event::Task { action: TaskAction::Failed | TaskAction::Released, task, .. } => {
                if let Some(reason) = task.failure() {
                    let reason = text::line(reason, 120);
                    self.completed.remove(&task.id);
                    self.failed.insert(task.id, format!("{}: {reason}", task.title()));
                }
            }
            Event::Task { action: TaskAction::Rejected, task, .. } => {
                _ = self.completed.remove(&task.id)
            }
            Event::Task { action: TaskAction::Retried | TaskAction::Assigned, task, .. } => {
                _ = self.failed.remove(&task.id)
            }
            Event::TaskRemoved { id, .. } => _ = self.failed.remove(&id),
            Event::State { member, state, .. } => match state {
                State::Crashed | State::Failed | State::Stopped => self.note(state.name(), member),
                _ => self.needed_user |= state == State::Waiting,
            },
            Event::Joined { member, .. } => self.note("joined", member),
            Event::Mail { message, .. } => self.needed_user |= message.to.is_user(),
            _ => {}
        }
    }

    pub fn is_empty(&self) -> bool {
        !self.needed_user && !self.has_events()
    }

    /// Returns whether a task or a member has changed. This ignores `needed_user`, since the user
    /// may have answered already.
    pub fn has_events(&self) -> bool {
        !(self.completed.is_empty() && self.failed.is_empty() && self.members.is_empty())
    }

    fn note(&mut self, what: &'static str, member: MemberName) {
        self.members.entry(what).or_default().insert(member);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Task;

    #[test]
    fn a_task_that_its_second_release_has_failed_is_news() {
        let (mut news, mut task) = (MissedEvents::default(), Task::new(TaskId(1), "Hard".into()));
        for name in ["a", "b"] {
            assert!(news.is_empty());
            let by: MemberName = name.parse().unwrap();
            task.claim(&by, &[]).and_then(|()| task.release()).unwrap();
            news.apply(Event::Task { action: TaskAction::Released, by, task: task.clone().into() });
        }
        assert_eq!(news.failed[&task.id], "task 1 (Hard): released by a, b");
    }
}
