//! Everything that can happen to a team. The journal is a list of these.
//!
//! Some events add to a count, so a reader must apply each one exactly once. To do so, it stores
//! its position in the journal together with the state that it has built.
//!
//! A runner may be an older version than the commands that write to the same journal. So an older
//! reader must be able to skip any new event, field or enum value.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Address, Approval, Conversation, GateEvent, MemberName, Message, MessageId, Need, QueueStep,
    RefusalKind, State, Task, TaskId, TeamBranch, WorktreeContents,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    /// `up` starts these members.
    Up {
        members: Vec<MemberName>,
    },
    Down,
    /// `team.json` changes by this JSON Patch, and then has this revision.
    Team {
        revision: u64,
        patch: serde_json::Value,
    },
    Task {
        action: TaskAction,
        by: MemberName,
        task: Box<Task>,
    },
    TaskRemoved {
        id: TaskId,
        by: MemberName,
    },
    /// These entries of the team file or of an imported file have become tasks, and are not added
    /// again.
    Seeded {
        tasks: BTreeMap<String, InitialTask>,
    },
    Mail {
        message: Message,
        /// The name of the file that another program put in the mailbox, if the message came that
        /// way.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        file: Option<String>,
    },
    /// The message is in the journal of the reader's team, which gave it its id.
    #[serde(rename = "mail_abroad")]
    MailToOtherTeam {
        from: MemberName,
        to: Address,
        id: MessageId,
    },
    Delivered {
        member: MemberName,
        ids: Vec<MessageId>,
    },
    State {
        member: MemberName,
        state: State,
        reason: Option<String>,
        /// This is set if the user should be alerted.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        need: Option<Need>,
        /// See [`super::Status::unfinished`].
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        unfinished: bool,
    },
    /// A new member has been added to the running team.
    Joined {
        member: MemberName,
        by: MemberName,
    },
    /// The member is to start from a copy of this conversation.
    Fork {
        member: MemberName,
        conversation: String,
    },
    Lead {
        member: MemberName,
    },
    /// The member is given no task, and only the user's mail, until it is resumed.
    Pause {
        member: MemberName,
        reason: String,
    },
    Resume {
        member: MemberName,
    },
    /// A person interrupts the member's turn from outside its pane.
    Interrupt {
        member: MemberName,
        /// When that turn began, so that no later one is stopped in its place.
        #[serde(default)]
        turn_began: Option<Timestamp>,
    },
    /// An agent has edited a file, or a person has prompted it.
    Progress {
        member: MemberName,
    },
    /// A person has answered a permission prompt from outside the pane.
    Decision {
        member: MemberName,
        request: String,
        call: String,
        allow: bool,
        /// Why the call is denied, in the person's words.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reason: Option<String>,
        /// The member's later calls that are approved too.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        always: Option<Approval>,
    },
    /// A runner has approved a call that an [`Approval`] covers, or denied one at `prompt_timeout`.
    AutomaticDecision {
        member: MemberName,
        request: String,
        call: String,
        allow: bool,
    },
    /// The lead has ended its turn with this question while work is open.
    Question {
        member: MemberName,
        text: String,
        /// This is false if the user has been called already, and has not replied.
        calls: bool,
    },
    /// The member has used this many more tokens, and this much more money.
    Tokens {
        member: MemberName,
        used: u64,
        #[serde(default)]
        usage: super::Usage,
        #[serde(default)]
        cost: Option<super::Dollars>,
        /// How full its context is now, in percent.
        #[serde(default)]
        context: Option<u8>,
        task: Option<TaskId>,
    },
    /// The team's branch has moved to `commit`, which includes the member's work on the task.
    Landed {
        member: MemberName,
        task: TaskId,
        commit: String,
    },
    /// An attempt at the task has been refused, and has not landed or has been taken off again.
    TaskRefused {
        task: TaskId,
        kind: RefusalKind,
        reason: String,
    },
    /// A task takes a step in the landing queue.
    Queue {
        task: TaskId,
        #[serde(flatten)]
        step: QueueStep,
    },
    /// The team's branch has been made, or rebuilt on the user's.
    Followed {
        branch: Box<TeamBranch>,
    },
    /// The member's worktree has been moved to another commit.
    Worktree {
        member: MemberName,
        #[serde(flatten)]
        contents: WorktreeContents,
    },
    /// A gate has refused.
    Refused {
        member: MemberName,
        gate: GateEvent,
        feedback: String,
    },
    /// The member is to end after its turn, and stays down until it is restarted.
    Stop {
        member: MemberName,
        #[serde(flatten)]
        order: StopOrder,
    },
    /// The member is restarted. With `fresh`, it gets a new conversation.
    Restart {
        member: MemberName,
        fresh: bool,
        /// Why its runner restarts it. This is `None` if a person does.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reason: Option<String>,
    },
    Conversation {
        member: MemberName,
        conversation: Conversation,
    },
    /// The member has been told this other than by mail, and its later conversations are told too.
    Told {
        member: MemberName,
        by: MemberName,
        text: String,
        said: Timestamp,
    },
    /// What a member said at the end of a turn.
    Answer {
        member: MemberName,
        text: String,
        /// The member was sent back to work, so its superior has not been sent this answer yet.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        held: bool,
    },
    /// A broken file has been moved to `path`.
    SetAside {
        path: PathBuf,
        reason: String,
    },
    /// Damage to the stored files has been repaired.
    Repaired {
        what: String,
    },
    /// A later version has written this event.
    #[serde(other)]
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StopOrder {
    pub by: MemberName,
    /// The time at which the member is ended, even if its turn is not over.
    pub deadline: Timestamp,
}

/// The task that an entry of the team file became, and a digest of that entry at the time.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct InitialTask {
    pub id: TaskId,
    pub digest: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskAction {
    Added,
    Claimed,
    /// Its member has completed it, and it waits to land.
    Submitted,
    /// Its reviewer has let it land.
    Accepted,
    /// It was in review or had landed, and has been sent back.
    Rejected,
    Completed,
    Failed,
    Retried,
    Released,
    Assigned,
    Edited,
    /// Another program wrote the task's file.
    Imported,
    /// Only paneteam's bookkeeping changed: a delay ended, a report was sent, or a dependant was
    /// added or removed. An action that a later version has added is also read as this one.
    #[serde(other)]
    Noted,
}

impl Event {
    /// Returns whether the user has added, changed or removed a task.
    pub fn is_users_task_change(&self) -> bool {
        match self {
            Self::Task { action: TaskAction::Noted, .. } => false,
            Self::Task { by, .. } | Self::TaskRemoved { by, .. } => by.is_user(),
            _ => false,
        }
    }

    /// Returns the task whose file this event changes.
    pub fn task_id(&self) -> Option<TaskId> {
        match self {
            Self::Task { task, .. } => Some(task.id),
            Self::TaskRemoved { id, .. } => Some(*id),
            _ => None,
        }
    }

    pub fn message_id(&self) -> Option<MessageId> {
        if let Self::Mail { message, .. } = self { Some(message.id) } else { None }
    }

    /// Describes the damage, if this event reports a broken or repaired file.
    pub fn damage(&self) -> Option<String> {
        match self {
            Self::SetAside { path, reason } => {
                Some(format!("moved a broken file to {}: {reason}", path.display()))
            }
            Self::Repaired { what } => Some(what.clone()),
            _ => None,
        }
    }

    /// Returns whether the event must survive a power cut. The other events can be observed again.
    pub fn needs_sync(&self) -> bool {
        use Event::{Answer, MailToOtherTeam, Progress, Queue, Refused, Repaired, State, Tokens};
        !matches!(
            self,
            State { .. }
                | Answer { .. }
                | Repaired { .. }
                | Progress { .. }
                | Queue { .. }
                | Refused { .. }
                | MailToOtherTeam { .. }
                | Tokens { .. }
        )
    }
}
