//! The messages between home and another host.
//!
//! Home sends a [`Request`], and gets one answer. After a request that starts a program, the link
//! carries [`ToFar`] and [`ToHome`] until that program ends.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::agent::{Activity, Report};
use crate::git::RepositorySettings;
use crate::model::{
    Conversation, ConversationSize, MemberName, MemberSpec, Message, MessageId, PromptAnswer,
    Refusal, Spending, TeamName,
};

/// The far end prints this and its [`VERSION`] on a line, after whatever a login script has printed.
pub const GREETING: &str = "paneteam far end ";
/// Both ends must have the same. Raise the last number when a message changes between releases.
pub const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), " (protocol 1)");

pub type Answer<T> = Result<T, Refusal>;

/// Names a member's worktree on its host.
#[derive(Clone, Serialize, Deserialize)]
pub struct Place {
    /// This stays the same from run to run, so that the host keeps the history and the agent's trust.
    pub project: String,
    /// The folder at home that would hold this run's worktrees. Paths at home are written as if
    /// the member's were in it, and the far end puts its own folder in its place.
    pub worktrees_at_home: PathBuf,
    pub member: MemberName,
    pub branch: String,
    /// The id of the team's run.
    pub run: String,
    /// The variables that each of the member's processes gets.
    pub variables: BTreeMap<String, String>,
}

impl Place {
    pub fn folder_at_home(&self) -> PathBuf {
        self.worktrees_at_home.join(self.member.as_str())
    }

    pub fn run_name(&self) -> String {
        self.worktrees_at_home.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// On the host, the commits below this have all come from home.
    pub fn refs(&self) -> String {
        format!("refs/paneteam/{}/", self.run_name())
    }

    pub fn last_sent_ref(&self) -> String {
        format!("{}sent/{}", self.refs(), self.member)
    }
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    Worktree(Place, WorktreeRequest),
    /// Ends every process that has all of `marks` among its variables.
    EndProcesses {
        marks: Vec<String>,
        grace: Duration,
    },
    CanResume(Conversation),
    ReadConversation(Place, Box<MemberSpec>, Conversation),
    /// Asks for the [`Findings`] on a member that has yet to start.
    Examine(Box<MemberSpec>),
    /// The body is the command's standard input.
    Run(Place, FarCommand),
    /// The answer is the word with which the pane's own session asks to run this program.
    AwaitPane(Place, Box<ProgramStart>),
}

impl Request {
    /// Returns how long the host may be silent before its link counts as lost.
    pub fn timeout(&self) -> Duration {
        Duration::from_secs(match self {
            Self::Worktree(_, request) if !matches!(request, WorktreeRequest::Enter) => 1800,
            _ => 90,
        })
    }
}

#[derive(Serialize, Deserialize)]
pub enum WorktreeRequest {
    Enter,
    PrepareRepository(RepositorySettings),
    /// The body has a frame for each [`CopiedFile`].
    Create {
        start: String,
        within: PathBuf,
    },
    NoteSetUp,
    Remove,
    Git(Value),
    /// Sets the ref `name`, after taking in the pack in the body if there is one. If the host still
    /// lacks the commit, it answers with those that it has.
    Keep {
        commit: String,
        name: String,
    },
    /// The answer's body is a pack with all of this commit that has not come from home.
    Pack(String),
}

/// The body is the file's contents.
#[derive(Serialize, Deserialize)]
pub struct CopiedFile {
    pub path: PathBuf,
    pub mode: u32,
    pub link: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub struct Findings {
    pub git: Answer<()>,
    pub free_bytes: Option<u64>,
    /// See [`crate::agent::version`].
    pub agent: Answer<Option<(String, Option<Refusal>)>>,
    /// What the agent would ask before it starts in any folder, such as to log in.
    pub question: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct FarCommand {
    pub words: Vec<String>,
    pub folder: PathBuf,
    pub variables: BTreeMap<String, String>,
}

/// The part of an [`agent::Setup`](crate::agent::Setup) that only home knows.
#[derive(Serialize, Deserialize)]
pub struct ProgramStart {
    pub team: TeamName,
    pub spec: MemberSpec,
    /// The contents of the file that `spec` names.
    pub mcp_config: Option<String>,
    pub variables: BTreeMap<String, String>,
    pub leads: bool,
    pub must_check_edits: bool,
    pub conversation: Option<Conversation>,
    pub spent: Spending,
    pub has_cost_budget: bool,
    pub goal: Option<Message>,
}

#[derive(Serialize, Deserialize)]
pub enum ToFar {
    Order(Order),
    /// This answers the last [`Question`].
    Answer(Answer<Value>),
    Command(u32, CommandStep),
}

#[derive(Serialize, Deserialize)]
pub enum ToHome {
    Observed(Box<Observation>, Vec<Report>),
    Question(Question),
    /// This answers an [`Order`] that asks something.
    Reply(bool),
    /// The body is a piece of the program's standard output.
    Output,
    ErrorOutput,
    /// The program has ended with this raw status, or could not start.
    Ended(Answer<i32>),
    /// A step of the paneteam command with this number, which the program has called.
    Command(u32, CommandStep),
}

/// Each is a call of an [`Adapter`](crate::agent::Adapter).
#[derive(Serialize, Deserialize)]
pub enum Order {
    Deliver(Vec<Message>),
    TakeBackMail,
    TryAnotherRoute,
    StartNewConversation,
    Nudge,
    Decide(String, PromptAnswer),
    Interrupt,
    WouldLoseDraft,
}

/// All that an adapter can be asked without changing it. It is sent whenever it changes, so that
/// mail waits for no round trip.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    /// How many orders had been carried out.
    pub orders: u64,
    pub activity: Activity,
    pub capacity: Option<usize>,
    pub taken: Vec<MessageId>,
    pub taken_back: Vec<MessageId>,
    pub holds_mail: bool,
    pub receipt_timeout: Duration,
    pub conversation_size: Option<ConversationSize>,
    pub is_broken: bool,
}

/// Each is a call of a [`Host`](crate::agent::Host).
#[derive(Serialize, Deserialize)]
pub enum Question {
    Briefing,
    /// The path starts at the folder of the run's worktrees.
    RequestEdit(PathBuf),
    BeforeCommand(String),
    EffectOf {
        tool: String,
        action: Option<String>,
    },
    Send {
        to: String,
        text: String,
    },
    HasFinishedTurn(Vec<MessageId>),
    MailAfter(MessageId),
    ViewPane,
    TypeLine(String),
    PressEnter,
    PressEscape,
}

/// The bytes of each input or output are in the body. An empty input is its end.
#[derive(Serialize, Deserialize)]
pub enum CommandStep {
    Start(Vec<String>),
    Input,
    Output,
    ErrorOutput,
    /// From home this is the exit code. From the host it says that the caller has gone.
    End(u8),
}
