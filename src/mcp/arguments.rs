//! The arguments of each tool. Their doc comments are sent to the model with every request, so they
//! are kept short.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Refusal, TaskDraft, TaskId, refuse};
use crate::team::{Edit, Spawn};

/// A task's id or key. Models write an id as a string or as a number.
#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum Reference {
    Text(String),
    Number(u64),
}

impl Reference {
    /// An empty id counts as unset.
    pub fn optional_id(reference: Option<&Self>) -> Result<Option<TaskId>, Refusal> {
        let is_empty = |it: &&Self| matches!(it, Self::Text(text) if text.is_empty());
        reference.filter(|it| !is_empty(it)).map(Self::id).transpose()
    }

    pub fn id(&self) -> Result<TaskId, Refusal> {
        match self {
            Self::Text(text) => text.parse(),
            Self::Number(number) => Ok(TaskId(*number)),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SendMessage {
    /// A name, name@team, "all" or "user"
    pub to: String,
    pub text: String,
    /// The id that it answers
    pub reply_to: Option<String>,
    /// Cuts into their response
    pub urgent: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadInbox {
    /// One message; of one you sent, its state
    pub id: Option<String>,
    pub offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListTasks {
    #[schemars(with = "Option<String>")]
    pub id: Option<Reference>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AddTasks {
    pub tasks: Vec<NewTask>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct NewTask {
    subject: String,
    /// A name for `after` to use
    key: Option<String>,
    /// All that is needed to do it
    description: Option<String>,
    /// Leave out for any idle teammate
    owner: Option<String>,
    /// Keys or ids of tasks to wait for
    #[schemars(with = "Option<Vec<String>>")]
    after: Option<Vec<Reference>>,
    /// Higher goes first
    priority: Option<i32>,
    /// The lead needs its result at once
    wake_lead: Option<bool>,
}

impl From<NewTask> for TaskDraft {
    fn from(task: NewTask) -> Self {
        let name = |reference| match reference {
            Reference::Text(text) => text,
            Reference::Number(number) => number.to_string(),
        };
        Self {
            subject: task.subject,
            key: given(task.key),
            priority: task.priority.unwrap_or_default(),
            wakes_lead: task.wake_lead == Some(true),
            description: task.description.unwrap_or_default(),
            owner: given(task.owner),
            after: task.after.into_iter().flatten().map(name).collect(),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClaimTask {
    #[schemars(with = "Option<String>")]
    pub id: Option<Reference>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CompleteTask {
    #[schemars(with = "String")]
    pub id: Reference,
    pub result: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateTask {
    #[schemars(with = "String")]
    pub id: Reference,
    pub action: Action,
    /// For assign
    pub owner: Option<String>,
    /// For fail and reject
    pub reason: Option<String>,
    /// For edit, as are the rest
    pub subject: Option<String>,
    pub description: Option<String>,
    /// Ids of all tasks to wait for. Your own task is put back until they are done
    #[schemars(with = "Option<Vec<String>>")]
    pub after: Option<Vec<Reference>>,
    pub priority: Option<i32>,
}

impl UpdateTask {
    pub fn edit(&self) -> Result<Edit, Refusal> {
        let after = self.after.as_ref().map(|after| after.iter().map(Reference::id).collect());
        let edit = Edit {
            subject: given(self.subject.clone()),
            description: given(self.description.clone()),
            after: after.transpose()?,
            priority: self.priority,
        };
        if edit == Edit::default() {
            refuse!("edit needs something to change"; "call again with `subject`, `description`, `after` or `priority`");
        }
        Ok(edit)
    }
}

/// Models often pass an empty string for an optional argument, so that counts as unset.
pub fn given(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.is_empty())
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Action {
    Assign,
    Release,
    Fail,
    Retry,
    Accept,
    Reject,
    Edit,
    Remove,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SpawnTeammate {
    name: String,
    /// Its first job, with all it needs to know. Leave out what its task says
    prompt: Option<String>,
    role: Option<String>,
    model: Option<String>,
    permission_mode: Option<String>,
    /// A task's id, to give it
    #[schemars(with = "Option<String>")]
    task: Option<Reference>,
    /// It answers you, then stops
    once: Option<bool>,
    /// Its own git worktree; its prompt becomes a task, whose work lands
    worktree: Option<bool>,
    /// A member whose conversation it copies
    fork: Option<String>,
    /// A host of the team file
    host: Option<String>,
}

impl TryFrom<SpawnTeammate> for Spawn {
    type Error = Refusal;

    fn try_from(call: SpawnTeammate) -> Result<Self, Refusal> {
        Ok(Self {
            name: call.name,
            prompt: call.prompt,
            role: given(call.role),
            model: given(call.model),
            permission_mode: given(call.permission_mode),
            task: Reference::optional_id(call.task.as_ref())?,
            once: call.once.unwrap_or(false),
            worktree: call.worktree.unwrap_or(false),
            fork: given(call.fork),
            host: given(call.host),
            ..Self::default()
        })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StopTeammate {
    pub name: String,
}
