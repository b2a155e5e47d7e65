//! A member's settings (`MemberSpec`) and its current state (`Status`).

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use regex_lite::Regex;
use serde::{Deserialize, Serialize};

use super::{
    AgentKind, MemberName, Need, PermissionMode, Prompt, Recovery, Refusal, Role, refuse, text,
};

/// A member's settings, with every default filled in and every path absolute.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MemberSpec {
    pub name: MemberName,
    pub agent: AgentKind,
    /// The program and its arguments. Empty only for an `external` member.
    pub command: Vec<String>,
    pub folder: PathBuf,
    pub env: BTreeMap<String, String>,
    pub self_claim: bool,
    pub restart: bool,
    /// Whether it is told to try again after an error of its model's API.
    #[serde(default)]
    pub nudge: bool,
    /// A permission prompt is denied after this many seconds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt_timeout: Option<f64>,
    /// How many seconds it may work on one task.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task_timeout: Option<u64>,
    /// How many tokens it may use on one task.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task_tokens: Option<u64>,
    /// Whether a task starts in a new conversation. The default depends on whether it leads.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<super::ContextRule>,
    pub prompt: Option<String>,
    pub model: Option<String>,
    pub permission_mode: Option<PermissionMode>,
    pub allow: Vec<String>,
    pub mcp_config: Option<PathBuf>,
    /// Whether its shell runs in its agent's own sandbox.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sandbox: bool,
    /// What the screen of a `terminal` member shows when it waits at an empty prompt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ready: Option<String>,
    /// Its territory: patterns of the files, below the team's folder, that only it may edit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub owns: Vec<super::Pattern>,
    /// Whether it works in a git worktree of its own, at the place there that matches `folder`.
    /// Unset, an `exec` member has one if any other member does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worktree: Option<bool>,
    /// The other machine that its program runs on. It has a worktree there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<super::HostName>,
    /// The role's `model` and `permission_mode` are not read from here. They have already been
    /// applied to the fields above.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<Role>,
    /// Who added it to the running team. `None` for a member of the team file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spawned_by: Option<MemberName>,
    /// It does one job, answers whoever spawned it, and stops.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub once: bool,
}

impl MemberSpec {
    /// Returns a member with the default settings.
    pub fn new(name: MemberName, agent: AgentKind, folder: PathBuf) -> Self {
        Self {
            name,
            agent,
            command: Vec::from_iter(agent.is_ai().then(|| agent.name().to_owned())),
            folder,
            env: BTreeMap::new(),
            self_claim: agent.is_ai(),
            restart: true,
            nudge: agent.is_ai(),
            prompt_timeout: None,
            task_timeout: None,
            task_tokens: None,
            context: None,
            prompt: None,
            model: None,
            permission_mode: None,
            allow: Vec::new(),
            mcp_config: None,
            sandbox: false,
            ready: None,
            owns: Vec::new(),
            worktree: None,
            host: None,
            role: None,
            spawned_by: None,
            once: false,
        }
    }

    /// Compiles a `ready` pattern. It must match at the end of the screen, because a prompt further
    /// up is old output.
    pub fn ready_pattern(pattern: &str) -> Result<Regex, Refusal> {
        match Regex::new(pattern).and_then(|_| Regex::new(&format!(r"(?m:{pattern})\s*\z"))) {
            Ok(regex) if regex.is_match("") => {
                refuse!("this pattern matches a blank screen"; "describe the empty prompt, as in ready = '^> $'")
            }
            Ok(regex) => Ok(regex),
            Err(error) => {
                refuse!("this is no regular expression: {}", text::line(&error.to_string(), 100); "put a backslash before each of ^$.*+?()[]{{}}|\\ that stands for itself")
            }
        }
    }

    /// Returns the role's prompt, followed by the member's own.
    pub fn instructions(&self) -> Option<String> {
        let of_role = self.role.iter().map(|role| role.prompt.trim()).filter(|it| !it.is_empty());
        let parts: Vec<_> = of_role.chain(self.prompt.as_deref()).collect();
        (!parts.is_empty()).then(|| parts.join("\n\n"))
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Starting,
    Working,
    Idle,
    /// It needs a person.
    Waiting,
    #[default]
    Exited,
    Crashed,
    /// It cannot start, or its restarts are used up.
    Failed,
    /// It was ended on purpose. This is the only state from which `up` does not restart a member.
    Stopped,
    /// Its program reports nothing about itself, or is in a state that a later version has added.
    #[serde(other)]
    Running,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Starting => "starting",
            Self::Working => "working",
            Self::Idle => "idle",
            Self::Waiting => "waiting",
            Self::Running => "running",
            Self::Exited => "exited",
            Self::Crashed => "crashed",
            Self::Failed => "failed",
            Self::Stopped => "stopped",
        }
    }

    /// Returns the alert that this state causes by itself, if any.
    pub fn need(self) -> Option<Need> {
        (self == Self::Failed).then_some(Need::Failure)
    }

    pub fn is_down(self) -> bool {
        matches!(self, Self::Exited | Self::Crashed | Self::Failed | Self::Stopped)
    }
}

/// The state that a member's runner last published. It is valid only while that runner is alive.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Status {
    pub state: State,
    pub reason: Option<String>,
    /// This is set while the member waits for the user, who should be alerted.
    pub need: Option<Need>,
    pub prompts: Vec<Prompt>,
    /// This is set while it waits at an error of its model's API that may pass by itself.
    pub recovery: Option<Recovery>,
    pub since: Option<Timestamp>,
    pub runner: Option<u32>,
    pub program: Option<ProcessId>,
    pub pane: Option<String>,
    #[serde(flatten)]
    pub spent: super::Spending,
    /// How full its context is, in percent.
    pub context: Option<u8>,
    /// Its subscription's windows. They are kept while the member is down.
    pub plan: Option<super::PlanWindows>,
    /// What it has spent on its task. This is kept while the member is down.
    pub effort: super::Effort,
    /// A turn has begun and not ended.
    pub mid_turn: bool,
    /// When that turn was first published. It tells one turn from the next.
    pub turn_began: Option<Timestamp>,
    /// The member has unfinished work, so after a restart it must be told to carry on. This stays
    /// set while the member is down.
    pub unfinished: bool,
    /// The agent is idle, and a job that it started will wake it.
    pub background: bool,
    pub conversation: Option<Conversation>,
    /// Its runner holds back mail and tasks.
    pub paused: bool,
    /// The permission mode that the agent last reported.
    pub permission_mode: Option<PermissionMode>,
    /// It is known to be out of plan mode, even if it was started in it.
    pub has_left_plan_mode: bool,
    /// The model that a person has switched it to.
    pub model: Option<String>,
    /// How mail reaches it.
    pub route: Option<Route>,
    /// Why its runner has to poll for changes, if it has to.
    #[serde(rename = "watch_failure")]
    pub polls: Option<WatchFailure>,
}

impl Status {
    /// Returns whether the member is waiting, and will soon go on even if nobody comes.
    pub fn goes_on_alone(&self) -> bool {
        let will_be_denied = self.need == Some(Need::Permission)
            && !self.prompts.is_empty()
            && self.prompts.iter().all(|prompt| prompt.denied_at.is_some());
        will_be_denied || self.recovery == Some(Recovery::Expected)
    }

    /// Returns whether the member is waiting for something that only a person can do.
    pub fn needs_person(&self) -> bool {
        let has_alerted = self.state == State::Waiting && self.need.is_some();
        has_alerted && self.recovery.is_none() && !self.goes_on_alone()
    }
    /// Returns `None` for a member that needs nobody. The least value is the most urgent.
    pub fn urgency(&self) -> Option<(bool, Option<Timestamp>)> {
        let has_alerted = self.need.or(self.state.need()).is_some();
        (has_alerted || self.state == State::Waiting).then_some((!has_alerted, self.since))
    }
}

/// The way by which mail reaches a member's program.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Route {
    Socket,
    Hook,
    Typing,
    Plugin,
    #[serde(rename = "app server")]
    AppServer,
}

/// Why file events cannot be relied on.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WatchFailure {
    NoWatcherLeft,
    NoWatchLeft,
    SharedMount,
    NoEvents,
}

/// A pid and its start time, which distinguishes the process from a later one with the same pid.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProcessId {
    pub pid: u32,
    pub started: u64,
}

#[derive(Debug, Clone)]
pub struct Process {
    pub id: ProcessId,
    pub parent: u32,
    /// Whether a signal has stopped it, as Ctrl+Z does.
    pub is_suspended: bool,
}

/// An agent's saved conversation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    #[serde(default)]
    pub agent: AgentKind,
    pub id: String,
    /// This is empty if the agent keeps no transcript file.
    pub transcript: PathBuf,
    /// Tokens that the member used in earlier conversations.
    pub tokens_before: u64,
    #[serde(default)]
    pub usage_before: super::Usage,
    /// When the conversation was forked. Everything before that time was copied from another one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forked_at: Option<Timestamp>,
}
