//! These types hold the team file as it was typed, with the position of each value for errors.
//!
//! The JSON Schema is derived from them, and editors show their comments as its descriptions.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroUsize};

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use serde_json::{Value, json};

use super::parse::Spanned;
use crate::model::{AgentKind, Keys, Layout, Notify, PermissionMode, limits};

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
    /// How many tool calls in a row, with the same results, count as a loop; 0 is off. Default: 10
    #[schemars(range(min = 0))]
    pub max_repeats: Option<Spanned<i64>>,
    /// How often a task may be refused before it is set aside. Default: 5
    pub max_attempts: Option<NonZeroU32>,
    /// The tokens after which the team is paused
    #[schemars(range(min = 1))]
    pub token_budget: Option<Spanned<i64>>,
    /// The US dollars, as the agents report them, after which the team is paused
    #[schemars(extend("exclusiveMinimum" = 0))]
    pub cost_budget: Option<Spanned<f64>>,
    /// The percentage of a subscription's window at which no new task is handed out
    #[schemars(range(min = 1, max = 100))]
    pub plan_limit: Option<Spanned<i64>>,
    /// The seconds that a host may be out of reach before its members' tasks go to others. Default: 300
    #[schemars(range(min = 1))]
    pub host_timeout: Option<Spanned<i64>>,
    /// Whether editing a file in a shared checkout locks it until the turn ends. Default: true
    pub holds: Option<bool>,
    /// Whether a shared checkout's uncommitted files are saved before members' commands. Default: true
    pub snapshots: Option<bool>,
    #[serde(default)]
    pub notify: Notify,
    pub keys: Option<Spanned<Keys>>,
    #[serde(default)]
    pub gates: Gates,
    #[serde(default)]
    pub worktrees: Worktrees,
    /// Values for the members that do not set their own: any member key but `name`, `count` and `owns`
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
    /// Makes this many copies of the member, named NAME-1, NAME-2 and so on
    #[schemars(range(min = 1, max = limits::MEMBERS))]
    pub count: Option<Spanned<usize>>,
    /// Default: `terminal` if it has a command, else `claude`
    #[schemars(extend("anyOf" = one_of(&AgentKind::names())))]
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
    /// Seconds after which a permission prompt is denied. Default: it waits for an answer
    #[schemars(extend("exclusiveMinimum" = 0))]
    pub prompt_timeout: Option<Spanned<f64>>,
    /// Seconds that it may work on one task, after which the task is set aside
    #[schemars(range(min = 1))]
    pub task_timeout: Option<Spanned<i64>>,
    /// Tokens that it may use on one task, after which the task is set aside
    #[schemars(range(min = 1))]
    pub task_tokens: Option<Spanned<i64>>,
    /// Whether a task starts in a new conversation. Default: `keep` for the lead, else `auto`
    #[schemars(extend("anyOf" = one_of(&crate::model::ContextRule::NAMES)))]
    pub context: Option<Spanned<String>>,
    /// The name of a role in .claude/agents
    pub role: Option<Spanned<String>>,
    /// Standing instructions, which do not start a turn
    pub prompt: Option<Spanned<String>>,
    /// The model's name, as its agent spells it
    pub model: Option<Spanned<String>>,
    /// How much it may do without asking
    #[schemars(extend("anyOf" = one_of(&[&PermissionMode::NAMES[..], &["default"]].concat())))]
    pub permission_mode: Option<Spanned<String>>,
    /// Permission rules for this member alone
    pub allow: Option<Spanned<Vec<String>>>,
    /// A file of further MCP servers
    pub mcp_config: Option<Spanned<String>>,
    /// Whether its shell runs in its agent's own sandbox. For Claude Code and Codex. Default: false
    pub sandbox: Option<Spanned<bool>>,
    /// The ssh destination that it runs on, in a worktree there. Default: "", which is this machine
    pub host: Option<Spanned<String>>,
    /// A regular expression for a `terminal` member's empty prompt
    pub ready: Option<Spanned<String>>,
    /// Glob patterns of the files that only this member may edit
    pub owns: Option<Spanned<Vec<String>>>,
    /// Whether it works in a git worktree of its own. Default: false
    pub worktree: Option<Spanned<bool>>,
}

impl Member {
    /// Returns the names of the members that this entry stands for, which are not checked yet.
    pub fn names(&self) -> Vec<String> {
        let Some(name) = self.name.as_ref().map(|name| name.get_ref()) else { return Vec::new() };
        match &self.count {
            Some(count) => (1..=*count.get_ref()).map(|nth| format!("{name}-{nth}")).collect(),
            None => vec![name.clone()],
        }
    }
}

/// How each new worktree is set up
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Worktrees {
    /// Patterns of the ignored files to copy into it
    pub copy: Vec<Spanned<String>>,
    /// A shell line to run there first
    pub setup: Option<Spanned<String>>,
    /// A shell line to keep running there beside the member, such as a dev server on $PANETEAM_PORT
    pub run: Option<Spanned<String>>,
}

/// Shell lines that refuse a step of the work by exiting with a non-zero status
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
    /// How many tasks may be gated at once. Default: all that are waiting
    pub parallel: Option<NonZeroUsize>,
    /// The member that accepts or rejects each task before it lands, or `user`
    pub review: Option<Spanned<String>>,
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
    /// A task with a higher priority is handed out first
    #[serde(default)]
    pub priority: i32,
}

/// The schema accepts every file that `up` does, but `up` refuses more, such as an unknown owner.
/// It uses draft 7, because the TOML plug-ins of all editors read that.
pub fn schema() -> Schema {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(without_null));
    settings.into_generator().into_root_schema_for::<File>()
}

/// Accepts these words in any letter case, and lets an editor offer them.
fn one_of(words: &[&str]) -> Value {
    let either = |c: char| format!("[{}{}]", c.to_ascii_lowercase(), c.to_ascii_uppercase());
    let patterns: Vec<String> = words.iter().map(|it| it.chars().map(either).collect()).collect();
    json!([{ "enum": words }, { "pattern": format!("^({})$", patterns.join("|")) }])
}

/// TOML has no null, so an editor must not offer one.
fn without_null(schema: &mut Schema) {
    if let Some(Value::Array(kinds)) = schema.get_mut("type") {
        let kind = kinds[0].take();
        schema.insert("type".into(), kind);
    }
    if let Some(Value::Array(choices)) = schema.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
    }
    if schema.get("default").is_some_and(|default| default.is_null() || default.is_object()) {
        schema.remove("default");
    }
}
