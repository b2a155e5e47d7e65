//! Each action is one operation of the team that a person can start from a screen.

use anyhow::Result;

use super::merge_check::MergeCheck;
use crate::model::{MemberName, MessageId, PromptAnswer, Task, TaskDraft, TaskId, text};
use crate::team::{Edit, Lifecycle, OutgoingMessage, Request, TURN_TIME, Team};

#[derive(Debug, Clone, PartialEq, serde::Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Action {
    #[serde(skip)]
    Jump(MemberName),
    Send {
        to: String,
        text: String,
    },
    MarkRead(MessageId),
    AddTask(TaskDraft),
    EditTask {
        task: TaskId,
        edit: Edit,
    },
    Assign {
        task: TaskId,
        owner: String,
    },
    Interrupt(MemberName),
    Restart(MemberName),
    Stop(MemberName),
    Decide {
        member: MemberName,
        prompt: String,
        answer: PromptAnswer,
    },
    Accept(TaskId),
    Reject {
        task: TaskId,
        comment: String,
    },
    Drop(TaskId),
    Retry(TaskId),
    Fail(TaskId),
    Remove(TaskId),
    /// `None` stands for the whole team.
    Pause(Option<MemberName>),
    Resume(Option<MemberName>),
    Merge(MergeCheck),
    /// This starts whoever is down, and gives the lead a further goal if there is one.
    Start {
        goal: Option<String>,
    },
}

impl Action {
    /// Returns the task on which this action is a verdict.
    pub fn judged_task(&self) -> Option<TaskId> {
        match self {
            Self::Accept(task)
            | Self::Reject { task, .. }
            | Self::Drop(task)
            | Self::Retry(task)
            | Self::Fail(task)
            | Self::Remove(task) => Some(*task),
            _ => None,
        }
    }
    /// Returns the task whose work the person has to have seen.
    pub fn task_to_have_seen(&self) -> Option<TaskId> {
        self.judged_task()
            .filter(|_| matches!(self, Self::Accept(_) | Self::Reject { .. } | Self::Drop(_)))
    }

    /// Returns the text to show while the action runs.
    pub fn progress(&self) -> String {
        match self {
            Self::Jump(member) => format!("Going to {member}"),
            Self::Send { to, .. } => format!("Sending to {to}"),
            Self::MarkRead(id) => format!("Marking {id} as read"),
            Self::AddTask(_) => "Adding the task".to_owned(),
            Self::EditTask { task, .. } => format!("Editing task {task}"),
            Self::Start { .. } => "Starting the team".to_owned(),
            Self::Assign { task, .. } => format!("Assigning task {task}"),
            Self::Interrupt(member) => format!("Interrupting {member}"),
            Self::Restart(member) => format!("Restarting {member}"),
            Self::Stop(member) => format!("Stopping {member}"),
            Self::Decide { member, .. } => format!("Answering {member}"),
            Self::Accept(task) => format!("Accepting task {task}"),
            Self::Reject { task, .. } => format!("Rejecting task {task}"),
            Self::Drop(task) => format!("Dropping task {task}"),
            Self::Retry(task) => format!("Retrying task {task}"),
            Self::Fail(task) => format!("Failing task {task}"),
            Self::Remove(task) => format!("Removing task {task}"),
            Self::Pause(_) => "Pausing".to_owned(),
            Self::Resume(_) => "Resuming".to_owned(),
            Self::Merge(check) => format!("Merging into {}", check.into),
        }
    }

    /// Returns the text to tell the person, which may be empty.
    pub fn perform(&self, team: Team) -> Result<String> {
        Ok(match self {
            Self::Jump(member) => {
                team.panes().focus(Some(member.as_str())).map(|_| String::new())?
            }
            Self::Send { to, text } => {
                let sent = team.mail().send(&OutgoingMessage::new(to, text))?;
                let waits = sent
                    .iter()
                    .filter_map(|it| Some(format!(" {} is {}, so it waits.", it.to, it.why?)));
                format!("Sent to {to}.{}", waits.collect::<String>())
            }
            Self::MarkRead(id) => team.mail().message(*id).map(|_| String::new())?,
            Self::EditTask { task, edit } => {
                format!("Edited {}.", team.tasks().edit(*task, edit)?.title())
            }
            Self::Start { goal } => start(&team, goal.clone())?,
            Self::AddTask(draft) => {
                let added = team.tasks().add(std::slice::from_ref(draft))?;
                format!("Added {}.", text::list(added.iter().map(|it| it.title())))
            }
            Self::Assign { task, owner } => {
                format!("Gave {} to {owner}.", team.tasks().assign(*task, owner)?.title())
            }
            Self::Interrupt(member) => team.members().interrupt(member.as_str())?.describe(),
            Self::Restart(member) => {
                let started =
                    Lifecycle::new(&Request::default())?.restart(&team, member.as_str())?;
                format!("Restarted {member}. {}", started.notes.join("; "))
            }
            // This does not wait, since the stop goes on even if the dashboard is closed.
            Self::Stop(member) => {
                team.members().order_stop(member.as_str(), TURN_TIME)?;
                format!("Told {member} to stop. It has {} s to finish a turn.", TURN_TIME.as_secs())
            }
            Self::Decide { member, prompt, answer } => {
                let (_, prompt, always) =
                    team.members().answer_prompt(member.as_str(), Some(prompt), answer)?;
                let verb = if answer.allows() { "Approved" } else { "Denied" };
                let covers = always.map_or_default(|it| format!(". {}", it.describe(member)));
                format!("{verb} {member}'s {}{covers}", prompt.line(200))
            }
            Self::Accept(task) => team.landing().accept(*task)?.describe_acceptance(),
            Self::Reject { task, comment } => {
                Task::describe_rejection(&team.landing().reject(*task, Some(comment), false)?)
            }
            Self::Drop(task) => {
                Task::describe_rejection(&team.landing().reject(*task, None, true)?)
            }
            Self::Retry(task) => format!("Retrying {}.", team.tasks().retry(*task)?.title()),
            Self::Fail(task) => {
                let reason = "the user has marked it as failed";
                format!("Failed {}.", team.tasks().fail(*task, reason)?.title())
            }
            Self::Remove(task) => format!("Removed {}.", team.tasks().remove(*task)?.title()),
            Self::Pause(member) => {
                match team.members().pause(member.as_ref().map(MemberName::as_str))?.as_slice() {
                    [] => "Nobody is left to pause.".to_owned(),
                    paused => format!("Paused {}.", text::list(paused)),
                }
            }
            Self::Resume(member) => {
                match team.members().resume(member.as_ref().map(MemberName::as_str))?.as_slice() {
                    [] => "Nobody was paused.".to_owned(),
                    resumed => format!("Resumed {}.", text::list(resumed)),
                }
            }
            Self::Merge(check) => check.merge(&team)?,
        })
    }
}

fn start(team: &Team, goal: Option<String>) -> Result<String> {
    let request = Request { continues: goal.is_some(), goal, ..Request::default() };
    let started = Lifecycle::new(&request)?.carry_on(team)?;
    let names = text::list(started.names());
    let mut lines = Vec::from_iter((!names.is_empty()).then(|| format!("Started {names}.")));
    lines.extend(started.notes.iter().map(|note| format!("Note: {note}.")));
    lines.extend(started.failures.iter().map(|error| format!("{error:#}")));
    Ok(if lines.is_empty() { "Nobody was left to start.".to_owned() } else { lines.join("\n") })
}
