//! The state that the journal's events add up to: the board, and each member's history.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::journal::{Journal, Line};
use super::totals::Totals;
use super::{Cursor, Store};
use crate::model::{
    Approval, Board, Conversation, Event, GateEvent, MemberName, MessageId, Queue, ReplyCounts,
    Spending, State, StopOrder, Task, TaskAction, TaskStatus, TeamBranch, WorktreeContents,
};
use crate::os::files;

/// This increases whenever the summary gains a field. A summary that another version has saved is
/// not used, since that version may have skipped events.
pub(super) const VERSION: u32 = 7;
/// A member has fewer prompts open at once than this.
const DECIDED_PROMPTS: usize = 16;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    pub(super) format: u32,
    pub cursor: Cursor,
    pub(super) totals: Totals,
    /// The team has been started, and not brought down since. Its processes may have died.
    pub should_run: bool,
    /// The journal line at which the team was last started after being down.
    #[serde(default)]
    pub started: Cursor,
    members: BTreeMap<MemberName, MemberHistory>,
    /// The journal lines that created tasks from the team file's entries.
    pub(super) seeded: Vec<Cursor>,
    #[serde(default)]
    pub reply_counts: ReplyCounts,
    pub board: Board,
    #[serde(default)]
    pub queue: Queue,
    #[serde(default)]
    pub team_branch: TeamBranch,
}

/// A member's latest state according to the journal.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct MemberHistory {
    pub state: State,
    pub reason: Option<String>,
    pub unfinished: bool,
    /// This is set from when the member is asked to stop until it is restarted.
    pub stop: Option<StopOrder>,
    /// Why it is paused, if it is.
    pub paused: Option<String>,
    /// What it had used by the end of its last turn.
    pub spent: Spending,
    /// How many times gates have refused its tasks since one passed.
    pub refusals: u32,
    pub conversation: Option<Conversation>,
    /// The conversation to fork when the member starts. This is cleared after its first turn.
    pub fork: Option<String>,
    pub is_answer_held: bool,
    /// The question for the user with which its last turn ended.
    pub question: Option<String>,
    /// What `approve --always` has allowed it.
    pub approvals: Vec<Approval>,
    /// The ids of the prompts that the user has answered last, newest first.
    pub decided: Vec<String>,
    pub worktree: WorktreeContents,
    /// The line with the answer of its last turn.
    pub(super) answer: Option<Cursor>,
}

impl MemberHistory {
    pub fn has_answered(&self) -> bool {
        self.answer.is_some()
    }

    /// Returns whether the member is paused or stopping, and so gets no tasks.
    pub fn is_held_back(&self) -> bool {
        self.stop.is_some() || self.paused.is_some()
    }
}

impl Summary {
    pub fn member(&self, member: &MemberName) -> MemberHistory {
        self.members.get(member).cloned().unwrap_or_default()
    }

    /// Returns everyone who has ever been a member.
    pub fn members(&self) -> impl Iterator<Item = (&MemberName, &MemberHistory)> {
        self.members.iter()
    }

    /// Returns the ids of all messages, newest first.
    pub fn messages(&self) -> impl Iterator<Item = MessageId> + use<> {
        (1..=self.totals.last_message).rev().map(MessageId)
    }

    /// Returns whether the team has never had a task or a message.
    pub fn is_blank(&self) -> bool {
        self.totals.last_task == 0 && self.totals.last_message == 0
    }

    /// Returns the saved summary and its size, unless it is damaged or ahead of the journal.
    pub(super) fn saved(store: &Store, journal: Journal<'_>) -> Option<(Self, u64)> {
        let bytes = std::fs::read(store.summary_path()).ok()?;
        let summary: Self = files::parse_json(&bytes).ok()?;
        let is_valid = summary.format == VERSION && journal.is_line_start(summary.cursor);
        is_valid.then_some((summary, bytes.len() as u64))
    }

    /// Applies the journal's lines after `self.cursor`, and passes each to `each`.
    pub(super) fn apply_new_lines(
        &mut self,
        journal: Journal<'_>,
        mut each: impl FnMut(&Line<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut cursor = self.cursor;
        let read = journal.read(&mut cursor, |start, line| {
            each(&line)?;
            if let Line::Entry(entry) = line {
                entry.events.into_iter().for_each(|event| self.apply(start, event));
            }
            Ok(())
        });
        self.cursor = cursor;
        read
    }

    fn apply(&mut self, line: Cursor, event: Event) {
        self.totals.count(&event);
        self.board.apply(&event);
        self.reply_counts.apply(&event);
        // The user has replied to the lead's question by acting, though the lead may get no mail.
        if event.is_users_task_change() {
            self.members.values_mut().for_each(|history| history.question = None);
        }
        match event {
            Event::Up { .. } if !self.should_run => (self.should_run, self.started) = (true, line),
            Event::Down => self.should_run = false,
            Event::Seeded { .. } => self.seeded.push(line),
            Event::State { member, state, reason, unfinished, .. } => {
                let history = self.history(member);
                (history.state, history.reason, history.unfinished) = (state, reason, unfinished);
            }
            Event::Stop { member, order } => self.history(member).stop = Some(order),
            Event::Restart { member, fresh, reason } => {
                let history = self.history(member);
                // Only a person's restart takes back an order to stop.
                history.stop.take_if(|_| reason.is_none());
                if fresh {
                    (history.conversation, history.fork) = (None, None);
                }
            }
            Event::Joined { member, .. } => {
                let history = self.history(member);
                let MemberHistory { spent, worktree, .. } = std::mem::take(history);
                (history.spent, history.worktree) = (spent, worktree);
            }
            Event::Tokens { member, used, usage, cost, .. } => {
                self.history(member).spent += Spending { tokens: used, usage, cost }
            }
            Event::Fork { member, conversation } => self.history(member).fork = Some(conversation),
            Event::Pause { member, reason } => self.history(member).paused = Some(reason),
            Event::Resume { member } => self.history(member).paused = None,
            Event::Refused { member, gate, .. } if gate != GateEvent::TeammateIdle => {
                self.history(member).refusals += 1
            }
            Event::Task { action, by, task } => {
                if matches!(action, TaskAction::Added | TaskAction::Completed) {
                    self.members.entry(by).and_modify(|history| history.refusals = 0);
                }
                self.follow_task(&task);
            }
            Event::TaskRemoved { id, .. } => self.queue.remove(id),
            Event::Queue { task, step } => self.queue.apply(task, &step),
            Event::Landed { task, commit, .. } => self.team_branch.land(task, commit),
            Event::Followed { branch } => self.team_branch = *branch,
            Event::Worktree { member, contents } => self.history(member).worktree = contents,
            Event::Conversation { member, conversation } => {
                self.history(member).conversation = Some(conversation)
            }
            Event::Answer { member, held, .. } => {
                let history = self.history(member);
                (history.answer, history.is_answer_held, history.fork) = (Some(line), held, None);
                history.question = None;
            }
            Event::Question { member, text, .. } => self.history(member).question = Some(text),
            Event::Decision { member, request, always, .. } => {
                let history = self.history(member);
                history.approvals.extend(always);
                history.decided.insert(0, request);
                history.decided.truncate(DECIDED_PROMPTS);
            }
            _ => {}
        }
    }

    /// A worktree that holds no task's work is taken by the next task that its member starts.
    fn follow_task(&mut self, task: &Task) {
        if task.submission().is_none() || task.awaits_verdict() {
            self.queue.remove(task.id);
        }
        let owner = task
            .owner()
            .filter(|_| task.status == TaskStatus::InProgress && task.review().is_none());
        if let Some(history) = owner.and_then(|it| self.members.get_mut(&it.parse().ok()?))
            && history.worktree.base.is_some()
        {
            history.worktree.task.get_or_insert(task.id);
        }
    }

    fn history(&mut self, member: MemberName) -> &mut MemberHistory {
        self.members.entry(member).or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::TaskId;

    #[test]
    fn only_the_users_change_of_a_task_settles_the_leads_question() {
        for (by, action, is_open) in [
            ("user", TaskAction::Retried, false),
            ("user", TaskAction::Added, false),
            ("user", TaskAction::Assigned, false),
            ("user", TaskAction::Accepted, false),
            ("user", TaskAction::Noted, true),
            ("bob", TaskAction::Retried, true),
        ] {
            let (mut summary, lead) = (Summary::default(), "lead".parse::<MemberName>().unwrap());
            let asked =
                Event::Question { member: lead.clone(), text: "Retry?".into(), calls: true };
            summary.apply(Cursor::default(), asked);
            let (by, task) = (by.parse().unwrap(), Task::new(TaskId(1), "Work".into()).into());
            summary.apply(Cursor::default(), Event::Task { action, by, task });
            assert_eq!(summary.member(&lead).question.is_some(), is_open);
        }
    }
}
