//! Acts on a member that gets nowhere: tells it, gives it a new conversation, or sets its task aside.

use anyhow::Result;

use super::Worker;
use crate::model::{
    Event, MemberName, Message, MessageId, MessageKind, Problem, TaskAction, TaskId, limits,
};
use crate::os::OrLog;
use crate::store::Change;
use crate::team::Team;
use crate::team::mail::notices;

impl Worker {
    /// Tells the member of a problem while its turn goes on.
    pub fn warn(&mut self, problem: &Problem) -> Result<()> {
        self.send_warning(notices::warning(problem))
    }

    /// Starts the next turn of a member that has been interrupted in a loop.
    pub fn tell_to_change_course(&mut self, problem: &Problem) -> Result<()> {
        let task =
            self.board().task_of(&self.spec.name).filter(|&id| !self.board().is_submitted(id));
        let task = task.map(|id| self.team.tasks().get(id)).transpose()?;
        self.send_warning(notices::interrupted(problem, task.as_ref()))
    }

    /// Sends nothing if the same text is still unread.
    pub(super) fn send_warning(&mut self, text: String) -> Result<()> {
        if self.team.mail().peek(limits::TEXT)?.iter().any(|unread| unread.text == text) {
            return Ok(());
        }
        self.change(|team, _, _, change| {
            queue_warning(team, change, text.clone());
            Ok(())
        })
    }

    /// Makes the member's next program start in a new conversation. The user is told if it is the
    /// lead, since what they have typed to it is not passed on.
    pub fn drop_conversation(&mut self, reason: &str) -> Result<()> {
        self.leave_conversation(reason)?;
        self.change(|team, _, _, change| {
            let member = &team.caller;
            if member == team.spec().lead() {
                let notice = format!(
                    "{member} goes on in a new conversation, since {reason}. It keeps its task and \
                     its unanswered mail, but not what you have typed to it."
                );
                change.post(&MemberName::system(), &MemberName::user(), notice);
            }
            Ok(())
        })
    }

    /// Passes on to the member's new conversation the mail that its last one left unanswered.
    pub fn quote_open_mail(&mut self, ids: &[MessageId]) -> Result<()> {
        self.change(|team, _, _, change| {
            let mut mail = Vec::new();
            for &id in ids {
                // Mail that has no receipt is sent again anyway.
                if !team.store.is_unread(&team.caller, id) {
                    mail.extend(change.message(id)?);
                }
            }
            if let Some(notice) = notices::open_mail(&mail) {
                change.post(&MemberName::system(), &team.caller, notice);
            }
            Ok(())
        })
    }

    /// Fails the member's task and saves the work on it. A member with no task is paused instead.
    /// Either way, its superior and the user are told.
    pub fn set_aside(&mut self, task: Option<TaskId>, problem: &Problem) -> Result<()> {
        let Some(id) = task else { return self.pause_for(problem) };
        let is_outdated = |it: &Message| {
            [Some(MessageKind::Warning), Some(MessageKind::Handover { task: id })]
                .contains(&it.kind)
        };
        let unread = self.team.mail().peek(limits::TEXT)?.into_iter();
        let outdated = Vec::from_iter(unread.filter(is_outdated).map(|it| it.id));
        let was_open = self.change(|team, summary, _, change| {
            let (name, board) = (&team.caller, &summary.board);
            // The member may have completed the task just in time.
            let is_open = board.is_working_on(name, id) && !board.is_submitted(id);
            let Some(mut task) = change.task(id)?.filter(|_| is_open) else { return Ok(false) };
            task.fail(format!("it was set aside, since {name} {problem}"))?;
            change.put(TaskAction::Failed, name, &mut task);
            change.mark_delivered(name, &outdated);
            let has_worktree = team.caller_with_worktree().is_some();
            report(team, change, &notices::set_aside(name, &task, problem, has_worktree));
            Ok(true)
        })?;
        if was_open {
            self.last_set_aside = Some(id);
            self.team.worktrees().save_withdrawn_work(id).or_log("save a task's work");
        }
        self.catch_up()
    }

    /// The member hears of a task that was set aside with its `next` one, since a message of its own
    /// would cost a turn.
    pub(super) fn set_aside_note(&self, next: TaskId) -> Option<String> {
        let id = self.last_set_aside.filter(|&id| id != next)?;
        Some(format!("Task {id} was set aside, so do no more work on that one."))
    }

    fn pause_for(&mut self, problem: &Problem) -> Result<()> {
        self.change(|team, _, _, change| {
            let (name, reason) = (&team.caller, format!("it {problem}"));
            let notice = format!(
                "{name} is paused, since {reason}. The user can let it go on with `paneteam resume {name}`."
            );
            change.record(Event::Pause { member: name.clone(), reason });
            queue_warning(team, change, notices::interrupted(problem, None));
            report(team, change, &notice);
            Ok(())
        })?;
        self.catch_up()
    }
}

fn queue_warning(team: &Team, change: &mut Change<'_>, text: String) {
    let message = Message::new(MemberName::system(), &team.caller, text);
    change.queue(Message { kind: Some(MessageKind::Warning), ..message }, None);
}

/// Mails the member's superior and the user. Mail to the user is also an alert.
pub(super) fn report(team: &Team, change: &mut Change<'_>, notice: &str) {
    let mut readers = vec![team.spec().superior(&team.caller), MemberName::user()];
    readers.dedup();
    for reader in readers {
        change.post(&MemberName::system(), &reader, notice.to_owned());
    }
}
