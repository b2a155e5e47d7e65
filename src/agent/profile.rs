//! Describes each agent's program: its versions, flags, tools and supported settings.
//!
//! Each setting is either translated for the agent or refused by name. None is dropped or loosened.

use std::process::Command;

use anyhow::{Context, Result};

use super::{Adapter, Setup, invocation};
use crate::model::transcript::Entry;
use crate::model::{AgentKind, Conversation, MemberSpec, PermissionMode, Role, refuse, text};
use crate::os::{Environment, sandbox};

/// Only Claude Code knows these model names.
const CLAUDE_MODELS: [&str; 4] = ["sonnet", "opus", "haiku", "opusplan"];

type Start = fn(&'static Profile, &Setup<'_>, &mut Command) -> Result<Box<dyn Adapter>>;

/// The second argument builds the member's command, for an agent that has to be asked.
type ReadConversation = fn(&Conversation, &dyn Fn() -> Result<Command>) -> Result<Vec<Entry>>;

/// A dialog that an agent shows before its prompt.
#[derive(Clone, Copy, PartialEq)]
pub struct OpeningQuestion {
    pub text: &'static str,
    /// Otherwise the answer holds for the user's account, in every folder.
    pub is_about_folder: bool,
}

impl std::fmt::Display for OpeningQuestion {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.text)
    }
}

pub struct Profile {
    pub agent: AgentKind,
    pub title: &'static str,
    /// The npm packages that it comes in. Users are told to install the first.
    pub packages: &'static [&'static str],
    /// The agent's own command for upgrading, which works however it was installed.
    pub upgrade_command: Option<&'static str>,
    /// The oldest version that the adapter works with.
    pub oldest: [u32; 3],
    /// The versions that the tests run on, oldest first.
    pub tested: &'static [[u32; 3]],
    /// The files and folders in a project from which it reads instructions, guards and servers.
    pub project_files: &'static [&'static str],
    /// The hint that tells the user how to log in.
    pub login: &'static str,
    /// The permission modes that it has no match for.
    pub lacks_modes: &'static [PermissionMode],
    /// Whether the agent understands every key of the team file and of roles, and enforces them
    /// itself.
    pub takes_every_setting: bool,
    /// Flags that would undo ours, or give the member no conversation of its own.
    pub our_flags: &'static [&'static str],
    /// The variables that choose whose account it uses.
    pub account: &'static [&'static str],
    /// Removes the variables that the agent, or our set-up of it, adds for its children.
    pub remove_markers: fn(&mut Environment),
    /// Maps each tool to its name in roles. A tool that does the work of two is listed twice. The
    /// list is empty if the agent has no hook that sees every call.
    pub tools: &'static [(&'static str, &'static str)],
    /// How the names of the team's tools start.
    pub team_tools: &'static str,
    pub takes_effort: bool,
    /// Whether its permission prompts can be answered from outside its pane.
    pub answers_prompts: bool,
    /// Returns whether the agent goes on by itself after this error has ended its turn.
    pub waits_out: fn(&str) -> bool,
    /// The programs that its sandbox needs beside the system's own. It is `None` if the agent has no
    /// sandbox that we can use.
    pub sandbox_helpers: Option<&'static [&'static str]>,
    /// Refuses what is wrong for this agent alone.
    pub check_more: fn(&MemberSpec, &Environment) -> Result<()>,
    pub can_resume: fn(&Conversation) -> bool,
    /// Reads a saved conversation, whether or not the agent runs. One with no file is empty.
    pub read_conversation: ReadConversation,
    /// Returns the words in this entry that a person has typed, unless they are mail or the agent's own.
    pub typed_words: fn(&Entry) -> Option<&str>,
    /// Returns the arguments that give it a prompt of the user's as it starts. It is `None` if its
    /// mail reads as the user's prompts anyway.
    pub first_prompt: Option<fn(String) -> Vec<String>>,
    /// Returns what it will ask a person before this member starts, if anything.
    pub opening_question: fn(&MemberSpec, &Environment) -> Option<OpeningQuestion>,
    /// Returns a member's command without the flags that set a permission mode.
    pub inheritable: fn(&[String]) -> Vec<String>,
    /// Adds our flags and variables to the command, and returns the adapter that will follow it.
    pub start: Start,
}

impl Profile {
    pub const DEFAULTS: Self = Self {
        agent: AgentKind::External,
        title: "",
        packages: &[],
        tested: &[],
        project_files: &[],
        upgrade_command: None,
        oldest: [0; 3],
        login: "",
        lacks_modes: &[],
        takes_every_setting: false,
        our_flags: &[],
        account: &[],
        remove_markers: |_| {},
        tools: &[],
        team_tools: "mcp__paneteam__",
        takes_effort: false,
        answers_prompts: true,
        waits_out: |_| false,
        sandbox_helpers: None,
        check_more: |_, _| Ok(()),
        can_resume: |_| true,
        read_conversation: |_, _| Ok(Vec::new()),
        typed_words: Entry::prompt,
        first_prompt: None,
        opening_question: |_, _| None,
        inheritable: <[_]>::to_vec,
        start: |profile, _, _| anyhow::bail!("{} has no adapter", profile.title),
    };

    pub fn check(&self, spec: &MemberSpec, env: &Environment) -> Result<()> {
        let (name, title) = (&spec.name, self.title);
        if let Some(setting) = self.unmapped(spec).filter(|_| !self.takes_every_setting) {
            refuse!("{title} has nothing to match {name}'s {setting}"; "change or remove that, or set agent = \"claude\" for {name}");
        }
        invocation::check_flags(spec, self.our_flags, |_| false)?;
        if let Some(helpers) = self.sandbox_helpers.filter(|_| spec.sandbox) {
            sandbox::check(helpers, env, &spec.folder)
                .with_context(|| format!("{name} cannot have a `sandbox`"))?;
        }
        (self.check_more)(spec, env)
    }

    /// Returns the first setting that the agent does not support.
    fn unmapped(&self, spec: &MemberSpec) -> Option<String> {
        if let Some(mode) = spec.permission_mode.filter(|it| self.lacks_modes.contains(it)) {
            return Some(format!("`permission_mode` {mode}"));
        }
        if let Some(model) = spec.model.as_deref().filter(|it| CLAUDE_MODELS.contains(it)) {
            return Some(format!("`model` {model}"));
        }
        if spec.sandbox && self.sandbox_helpers.is_none() {
            return Some("`sandbox`".into());
        }
        if !spec.allow.is_empty() {
            return Some("`allow`".into());
        }
        if spec.prompt_timeout.is_some() && !self.answers_prompts {
            return Some("`prompt_timeout`".into());
        }
        if spec.mcp_config.is_some() {
            return Some("`mcp_config`".into());
        }
        let role = spec.role.as_ref()?;
        Some(format!("`{}`, in the role {}", self.unmapped_in(role)?, role.name))
    }

    fn unmapped_in(&self, role: &Role) -> Option<&'static str> {
        // Servers and kinds of subagent have other names in each agent.
        let is_foreign = |entry: &String| {
            self.tools.is_empty()
                || entry.contains('(')
                || (entry.starts_with("mcp__")
                    && ![Role::ALL_SERVERS, Role::TEAM_TOOLS].contains(&entry.as_str()))
        };
        let limits_unseen = self.tools.is_empty() && role.tools.is_some();
        let keys = [
            ("mcpServers", !role.mcp_servers.is_empty()),
            ("hooks", !role.hooks.is_empty()),
            ("effort", role.effort.is_some() && !self.takes_effort),
            ("tools", limits_unseen || role.tools.iter().flatten().any(is_foreign)),
            ("disallowedTools", role.disallowed_tools.iter().any(is_foreign)),
        ];
        keys.into_iter().find(|(_, is_set)| *is_set).map(|(key, _)| key)
    }

    /// Words the status of an agent that has answered a request of ours with an error.
    pub fn refusal(&self, what: &str, error: &str) -> String {
        format!("{} has refused {what}: {}", self.title, text::line(error, 160))
    }
}
