//! One message to one reader.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Address, MemberName, Refusal, TaskId, refuse, text};

/// A message's id, such as `m17`. Ids increase in the order of the journal.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(try_from = "String", into = "String")]
pub struct MessageId(pub u64);

impl FromStr for MessageId {
    type Err = Refusal;

    fn from_str(id: &str) -> Result<Self, Refusal> {
        match id.strip_prefix('m').map(str::parse) {
            Some(Ok(number)) => Ok(Self(number)),
            _ => refuse!("`{}` is not a message id", text::line(id, 60); "an id looks like m17"),
        }
    }
}

impl TryFrom<String> for MessageId {
    type Error = Refusal;

    fn try_from(id: String) -> Result<Self, Refusal> {
        id.parse()
    }
}

impl From<MessageId> for String {
    fn from(id: MessageId) -> Self {
        id.to_string()
    }
}

impl fmt::Display for MessageId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "m{}", self.0)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub id: MessageId,
    pub from: Address,
    pub to: MemberName,
    pub text: String,
    pub sent: Timestamp,
    /// What the message is for, if it is one that paneteam's own code acts on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<MessageKind>,
    /// The message that it answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply_to: Option<MessageId>,
    /// It may interrupt the model's response.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub urgent: bool,
    /// Another program put it in the mailbox, so `from` has not been checked.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unverified: bool,
    /// It was sent to its reader before, and delivery was not confirmed. This is never stored as
    /// true.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub repeat: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum MessageKind {
    /// It gives its reader this task.
    Handover { task: TaskId },
    /// It asks its reader for a verdict on this task.
    Review { task: TaskId },
    /// It tells its reader to stop work on a task.
    TaskWithdrawn,
    /// It tells its reader of a loop or a limit.
    Warning,
    /// It tells the lead, in the user's name, of a task that the user has ended.
    EndedByUser,
    /// It gives the lead the user's goal.
    Goal,
    /// It gives the lead results or an answer that it has not asked for, and can wait until the lead has something to decide.
    Results,
    /// It tells a new conversation what earlier ones were told.
    Recap,
    /// A later version has written it.
    #[serde(other)]
    Unknown,
}

impl Message {
    /// Bytes to allow for the framing around each message in a batch.
    pub const FRAME: usize = 200;

    /// Returns a message with no id yet. It gets one when it is queued.
    pub fn new(from: impl Into<Address>, to: &MemberName, text: String) -> Self {
        Self {
            id: MessageId::default(),
            from: from.into(),
            to: to.clone(),
            text,
            sent: Timestamp::now(),
            kind: None,
            reply_to: None,
            urgent: false,
            unverified: false,
            repeat: false,
        }
    }

    /// Returns the message in which the user gives the lead a goal.
    pub fn goal(lead: &MemberName, goal: &str) -> Self {
        let message = Self::new(MemberName::user(), lead, goal.to_owned());
        Self { kind: Some(MessageKind::Goal), ..message }
    }

    pub fn is_goal(&self) -> bool {
        self.kind == Some(MessageKind::Goal) && !self.unverified
    }

    /// Returns the task that it hands over, for work or for review.
    pub fn job(&self) -> Option<TaskId> {
        match self.kind? {
            MessageKind::Handover { task } | MessageKind::Review { task } => Some(task),
            _ => None,
        }
    }

    /// Returns whether the user has written it. Such mail reaches even a paused member.
    pub fn is_from_user(&self) -> bool {
        self.is_goal()
            || (self.from == MemberName::user() && !self.unverified && self.kind.is_none())
    }

    /// Returns a heading such as "m17 from alice, urgent".
    pub fn heading(&self) -> String {
        let unverified = if self.unverified { ", sender unverified" } else { "" };
        let repeat = if self.repeat { ", a repeat: you may have seen it" } else { "" };
        let urgent = if self.urgent { ", urgent" } else { "" };
        let reply = self.reply_to.map(|id| format!(", in reply to {id}")).unwrap_or_default();
        format!("{} from {}{unverified}{reply}{urgent}{repeat}", self.id, self.from)
    }
}
