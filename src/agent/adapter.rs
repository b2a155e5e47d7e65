//! The interface between a runner and an agent: `Adapter` reports on the agent, and `Host` is what
//! the adapter may ask of the runner.

use std::os::fd::BorrowedFd;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{
    Conversation, ConversationSize, MemberSpec, Message, MessageId, Need, PermissionMode,
    PlanWindows, Prompt, PromptAnswer, Recovery, Route, Spending, State, TeamName, ToolCall,
    TurnEnd,
};
use crate::os::{Environment, OrLog};

/// A start that takes longer than this is held up by a dialog that we did not foresee.
pub(super) const START_TIMEOUT: Duration = Duration::from_secs(30);

/// This replaces `START_TIMEOUT` for agents that take many seconds on a busy machine, or a minute
/// with no network.
pub(super) const SLOW_START_TIMEOUT: Duration = Duration::from_secs(120);

/// How long an idle agent has to show what it was sent.
pub(super) const RECEIPT_TIMEOUT: Duration = Duration::from_secs(10);

/// On a system where an open transcript raises no file event, it is read this often for a receipt.
pub const RECEIPT_POLL: Duration = Duration::from_millis(250);

/// How long a call of the team's tools may take. It lasts as long as the gates that it runs.
pub(super) const TOOL_TIMEOUT: Duration = Duration::from_hours(24);

/// The inputs for one start of a member's program.
#[derive(Clone)]
pub struct Setup<'a> {
    pub team: &'a TeamName,
    /// The id of the team's run.
    pub run: &'a str,
    pub spec: &'a MemberSpec,
    pub leads: bool,
    pub env: &'a Environment,
    /// The path of this program, which the agent's hooks call.
    pub paneteam: &'a str,
    /// The folder for files that the agent reads.
    pub member_dir: PathBuf,
    pub runtime_dir: &'a Path,
    pub confinement: Confinement,
    /// The conversation to carry on.
    pub conversation: Option<Conversation>,
    /// The conversation to start from a copy of, if there is none to carry on.
    pub fork: Option<String>,
    /// What the member has used so far.
    pub spent: Spending,
    pub has_cost_budget: bool,
    /// The agent's version, once it has been looked up.
    pub version: Option<[u32; 3]>,
}

/// What an agent has to know to keep to its member's own files.
#[derive(Clone, Default)]
pub struct Confinement {
    /// It must get no work unless each of its edits is checked.
    pub must_check_edits: bool,
    /// The folders outside its worktree that a commit writes to. Both lists are empty without one.
    pub commit_folders: Vec<PathBuf>,
    /// The files in the git folder that belong to the user's own checkout.
    pub users_git_files: Vec<PathBuf>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    pub state: State,
    pub reason: Option<String>,
    pub need: Option<Need>,
    pub prompts: Vec<Prompt>,
    /// This is set while it waits at an error of its model's API that may pass without a person.
    pub recovery: Option<Recovery>,
    pub mid_turn: bool,
    pub background: bool,
    /// Its turn has broken off at an error of its model's API.
    pub stalled: bool,
    /// Its conversation is too long for the model, and it has not mended that by compacting.
    pub has_overflowed: bool,
    /// The mail that it has been shown, and that no turn has answered yet.
    pub open_mail: Vec<MessageId>,
    pub permission_mode: Option<PermissionMode>,
    pub has_left_plan_mode: bool,
    /// The model that a person has switched it to.
    pub model: Option<String>,
    pub route: Option<Route>,
    /// What it has used in all of the member's conversations.
    pub spent: Spending,
    /// How full its context is, in percent.
    pub context: Option<u8>,
    pub plan: Option<PlanWindows>,
    /// The cost of the last response, and its use of the plan, may not be counted yet.
    pub cost_lag: bool,
    /// The tokens of the last response may not be counted yet.
    pub tokens_lag: bool,
}

impl Activity {
    pub(super) fn waiting(need: Need, reason: impl Into<String>) -> Self {
        Self {
            state: State::Waiting,
            reason: Some(reason.into()),
            need: Some(need),
            ..Self::default()
        }
    }

    pub fn asking(prompt: &Prompt) -> Self {
        match prompt.is_question {
            true => Self::waiting(Need::Question, prompt.line(120)),
            false => Self::waiting(
                Need::Permission,
                format!("permission prompt {}, for {}", prompt.id, prompt.line(120)),
            ),
        }
    }

    /// Describes an agent that has not reached its prompt. After `due` it needs a person, and `late` says why.
    pub(super) fn starting(late: &str, due: Instant) -> Self {
        match Instant::now() < due {
            true => Self { state: State::Starting, ..Self::default() },
            false => Self::waiting(Need::Dialog, late),
        }
    }
}

/// Creates a prompt with an id that is short enough to type.
pub(super) fn new_prompt(tool: String, input: Value, is_question: bool) -> Prompt {
    let id = uuid::Uuid::new_v4().simple().to_string()[..6].to_owned();
    Prompt { id, tool, input, since: Timestamp::now(), is_question, denied_at: None }
}

/// Something that has happened since the adapter was last asked.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Report {
    /// The agent is in this conversation from now on.
    Began(Conversation),
    /// Its saved conversation holds these messages.
    Received(Vec<MessageId>),
    /// A person has prompted or interrupted it.
    UserActed,
    Edited,
    Called(ToolCall),
    TurnEnded(TurnEnd),
}

/// The adapter's access to the team and to its member's pane.
pub trait Host {
    fn briefing(&self) -> Result<String>;

    /// Asks to edit a file. Returns the reason for a refusal, worded for the model.
    fn request_edit(&self, file: &Path) -> Result<Option<String>>;

    /// Asks to run a shell command. Returns the reason for a refusal, worded for the model.
    fn before_command(&self, command: &str) -> Option<String>;

    /// Reports that a shell command has ended.
    fn after_command(&self);

    /// Reports that the agent may run shell commands without asking, until its turn ends.
    fn before_unseen_commands(&self);

    /// Returns what a call of one of the team's tools would do that plan mode does not allow.
    fn effect_of(&self, tool: &str, action: Option<&str>) -> Result<Option<String>>;

    /// Sends mail that the model has addressed with its agent's own messaging tool. Returns false if
    /// `to` means nobody in a team.
    fn send(&self, to: &str, text: &str) -> Result<bool>;

    /// Returns whether a turn that was shown this mail can end without a closing answer.
    fn has_finished_turn(&self, mail: &[MessageId]) -> bool;

    /// Returns the newest unread message after `known`, if the member may read mail now.
    fn mail_after(&self, known: MessageId) -> Option<MessageId>;

    fn view_pane(&self) -> Option<View>;

    /// Returns whether the line was typed.
    fn type_line(&self, line: &'static str) -> bool;

    fn press_enter(&self) -> bool;

    fn press_escape(&self) -> bool;

    /// Returns the briefing with the parts of `more` appended.
    fn briefing_with(&self, more: &[Option<&str>]) -> Option<String> {
        let briefing = self.briefing().or_log("write the briefing")?;
        Some(more.iter().flatten().fold(briefing, |text, part| text + "\n\n" + part))
    }
}

#[derive(Serialize, Deserialize)]
pub struct View {
    pub screen: String,
    pub is_typed_in: bool,
    pub is_scrolled: bool,
}

/// Follows one run of a long-lived program. The defaults suit a program that reports nothing.
pub trait Adapter {
    fn observe(&mut self, host: &dyn Host) -> (Activity, Vec<Report>);

    /// Returns how the program has ended, once the command that was started for it has ended with `exit`.
    fn exit_status(&mut self, exit: ExitStatus, _host: &dyn Host) -> Result<ExitStatus> {
        Ok(exit)
    }

    /// Returns how many bytes of mail the agent can take now, or `None` if it can take none.
    fn capacity(&self) -> Option<usize> {
        None
    }

    /// Hands over a batch. Only [`Report::Received`] says that it arrived.
    fn deliver(&mut self, _batch: &[Message]) {}

    /// Returns whether this message is in the agent's own queue, so that another batch may follow
    /// it.
    fn has_taken(&self, _message: MessageId) -> bool {
        false
    }

    /// Returns whether the adapter is keeping mail until the agent can take it. Such mail does not
    /// time out.
    fn holds_mail(&self) -> bool {
        false
    }

    /// Returns how long the agent may be idle before the last batch counts as missed.
    fn receipt_timeout(&self) -> Duration {
        RECEIPT_TIMEOUT
    }

    /// Returns the conversation's size, if [`Self::start_new_conversation`] can leave it.
    fn conversation_size(&self) -> Option<ConversationSize> {
        None
    }

    /// Returns whether [`Self::start_new_conversation`] could lose what a person has typed.
    fn would_lose_draft(&mut self, _host: &dyn Host) -> bool {
        false
    }

    /// Has the idle agent go on in a new conversation, and keeps a person's draft. It has no
    /// [`Self::capacity`] until that is done.
    fn start_new_conversation(&mut self) {}

    /// Tells the agent to try again after an error of the model's API.
    fn nudge(&mut self) {}

    /// Asks the agent to stop its turn, and returns false if it cannot be asked just now. Only
    /// [`Activity::mid_turn`] says that it has stopped.
    fn interrupt(&mut self, _host: &dyn Host) -> bool {
        false
    }

    /// Gives back the mail that the adapter keeps for the agent, so that it starts no turn.
    fn take_back_mail(&mut self) -> Vec<Message> {
        Vec::new()
    }

    /// Returns whether a helper that the program cannot work without has ended.
    fn is_broken(&self) -> bool {
        false
    }

    /// Switches to the most reliable route after the agent has missed a batch. Returns whether that
    /// route is available.
    fn try_another_route(&mut self) -> bool {
        true
    }

    /// Answers the permission prompt `id`, if it is still open.
    fn decide(&mut self, _id: &str, _answer: &PromptAnswer) {}

    /// Returns the files and folders whose changes should wake the runner.
    fn watched(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Becomes readable when the agent has something to say.
    fn readable_fd(&self) -> Option<BorrowedFd<'_>> {
        None
    }

    /// Returns when to call `observe` again even if nothing has happened.
    fn deadline(&self) -> Option<Instant> {
        None
    }
}
