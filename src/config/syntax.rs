//! The team file as it was typed, with the place of each value for error messages.
//!
//! The comments on these types and their fields are the schema's descriptions, which editors show.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::reading::Spanned;
use super::schema::one_of;
use crate::model::{AgentKind, Keys, Layout, Notify, limits, permission};

/// A team of coding agents, for `paneteam up`
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "paneteam.toml")]
pub struct File {
    /// Up to 40 letters, digits and dashes. Default: the folder's name
    pub name: Option<Spanned<String>>,
    /// The lead's first message. Every AI member is told it
    pub goal: Option<String>,
    /// A built-in layout, or the path of a layout file
    #[schemars(extend("examples" = Layout::built_in_names()))]
    pub layout: Option<Spanned<String>>,
    /// How many live members agents may have spawned. Default: 8
    pub max_spawned: Option<usize>,
    /// How often two agents may answer each other before one is paused; 0 is off. Default: 16
    pub max_replies: Option<u32>,
    /// The tokens after which the team is paused
    pub token_budget: Option<u64>,
    /// Whether a file in a shared checkout is its first editor's for the turn. Default: true
    pub holds: Option<bool>,
    #[serde(default)]
    pub notify: Notify,
    pub keys: Option<Spanned<Keys>>,
    #[serde(default)]
    pub gates: Gates,
    #[serde(default)]
    pub worktrees: Worktrees,
    /// Any member key but `name`, for each member that it can apply to
    #[serde(default)]
    pub defaults: Member,
    /// The members. The first one leads
    #[serde(default)]
    #[schemars(length(max = limits::MEMBERS))]
    pub member: Vec<Spanned<Member>>,
    /// The tasks that the team starts with
    #[serde(default)]
    pub task: Vec<Spanned<Task>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Member {
    /// Up to 40 letters, digits, `-` and `_`
    pub name: Option<Spanned<String>>,
    /// Default: `terminal` if it has a command, else `claude`
    #[schemars(extend("anyOf" = one_of(&AgentKind::ALL.map(AgentKind::name))))]
    pub agent: Option<Spanned<String>>,
    /// The program and its arguments. No shell reads them
    pub command: Option<Spanned<Vec<String>>>,
    /// More arguments
    pub args: Option<Spanned<Vec<String>>>,
    /// Where it runs. Default: the team's folder
    pub folder: Option<Spanned<String>>,
    /// Variables to add. They are stored with the team, so keep secrets in your shell
    pub env: Option<Spanned<BTreeMap<String, String>>>,
    /// Whether it is handed tasks that have no owner. Default: true for AI members but the lead
    pub self_claim: Option<bool>,
    /// Whether it is started again after a crash. Default: true
    pub restart: Option<bool>,
    /// Whether it is told to carry on after a usage limit or an API error. Default: true
    pub nudge: Option<Spanned<bool>>,
    /// The name of a role in .claude/agents
    pub role: Option<Spanned<String>>,
    /// Standing instructions. They start no turn
    pub prompt: Option<Spanned<String>>,
    /// The model, by its agent's name for it
    pub model: Option<Spanned<String>>,
    /// How much it may do unasked
    #[schemars(extend("anyOf" = one_of(&[&permission::MODES[..], &["default"]].concat())))]
    pub permission_mode: Option<Spanned<String>>,
    /// Permission rules for this member alone
    pub allow: Option<Spanned<Vec<String>>>,
    /// A file of further MCP servers
    pub mcp_config: Option<Spanned<String>>,
    /// A regular expression for a `terminal` member's empty prompt
    pub ready: Option<Spanned<String>>,
    /// Glob patterns of the files that only this member may edit
    pub owns: Option<Spanned<Vec<String>>>,
    /// Whether it works in a git worktree of its own. Default: false
    pub worktree: Option<Spanned<bool>>,
}

/// How each new worktree is made ready
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Worktrees {
    /// Patterns of the ignored files to copy into it
    pub copy: Vec<Spanned<String>>,
    /// A shell line to run there first
    pub setup: Option<Spanned<String>>,
}

/// Shell lines that refuse a step of the work by a non-zero exit
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Gates {
    /// Run before a task is added
    pub task_created: Vec<Spanned<String>>,
    /// Run before a task is completed
    pub task_completed: Vec<Spanned<String>>,
    /// Run before a teammate goes idle
    pub teammate_idle: Vec<Spanned<String>>,
    /// Seconds that each may take. Default: 600
    pub timeout: Option<Spanned<f64>>,
    /// Whether Claude Code's own team hooks run too. Default: true
    pub claude_hooks: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Task {
    /// A name for `after` to use
    pub key: Option<String>,
    /// The task in one line
    pub subject: String,
    /// What is to be done
    #[serde(default)]
    pub description: String,
    /// A member, or `user`. Default: any idle AI teammate
    pub owner: Option<Spanned<String>>,
    /// The keys of the tasks that it waits for
    #[serde(default)]
    pub after: Vec<Spanned<String>>,
}
