//! What an agent other than Claude Code can be given, and the refusal of all else.
//!
//! A setting is mapped to the agent's own means or refused by name. None is dropped or loosened.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use super::{Adapter, Setup, invocation};
use crate::model::{AgentKind, Conversation, MemberSpec, Role, refuse, text};
use crate::os::command::output_within;
use crate::os::{Environment, files};

/// What a role's `model` may be that only Claude Code knows.
const CLAUDE_MODELS: [&str; 4] = ["sonnet", "opus", "haiku", "opusplan"];

type Prepare = fn(&Setup<'_>, &mut Command) -> Result<Box<dyn Adapter>>;

pub struct Profile {
    pub agent: AgentKind,
    pub title: &'static str,
    /// Its name on npm.
    pub package: &'static str,
    /// The major and minor version that the adapter was written against.
    pub oldest: [u32; 2],
    /// How a person logs in.
    pub login: &'static str,
    /// The permission modes that it has no match for.
    pub lacks_modes: &'static [&'static str],
    /// Flags that would undo ours, or give the member no conversation of its own.
    pub our_flags: &'static [&'static str],
    /// The variables that choose whose account it uses.
    pub account: &'static [&'static str],
    /// The variables that it sets for its own children.
    pub markers: &'static [&'static str],
    /// The variables that we set for it, in place of the user's.
    pub replaced: &'static [&'static str],
    /// Each of its tools, with the name by which a role knows it; one that does the work of two is
    /// listed twice. Empty if it has no hook that could refuse a call.
    pub tools: &'static [(&'static str, &'static str)],
    /// How the names of the team's tools start.
    pub team_tools: &'static str,
    pub takes_effort: bool,
    /// Refuses what is wrong for this agent alone.
    pub check_more: fn(&MemberSpec, &Environment) -> Result<()>,
    pub can_resume: fn(&Conversation) -> bool,
    pub prepare: Prepare,
}

impl Profile {
    pub fn check(&self, spec: &MemberSpec, env: &Environment) -> Result<()> {
        let (name, title) = (&spec.name, self.title);
        if let Some(setting) = self.unmapped(spec) {
            refuse!("{title} has nothing to match {name}'s {setting}"; "change or remove that, or set agent = \"claude\" for {name}");
        }
        invocation::check_flags(spec, self.our_flags, |_| false)?;
        (self.check_more)(spec, env)
    }

    /// The first setting that could not take effect.
    fn unmapped(&self, spec: &MemberSpec) -> Option<String> {
        if let Some(mode) =
            spec.permission_mode.as_deref().filter(|it| self.lacks_modes.contains(it))
        {
            return Some(format!("`permission_mode` {mode}"));
        }
        if let Some(model) = spec.model.as_deref().filter(|it| CLAUDE_MODELS.contains(it)) {
            return Some(format!("`model` {model}"));
        }
        if !spec.allow.is_empty() {
            return Some("`allow`".into());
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

    /// For a status, when it has answered a request of ours with an error.
    pub fn refusal(&self, what: &str, error: &str) -> String {
        format!("{} has refused {what}: {}", self.title, text::line(error, 160))
    }

    /// Its name and version, unless it is too old.
    pub fn version(&self, mut command: Command) -> Result<String> {
        let Self { title, package, oldest: [major, minor], .. } = self;
        let printed = self
            .installed_version(&command)
            .or_else(|| output_within(Duration::from_secs(25), command.arg("--version")))
            .unwrap_or_default();
        let Some(numbers) = text::version(&printed) else {
            refuse!("`{} --version` gives no version of {title}", self.agent.name(); "run it yourself to see why, or reinstall it with `npm install -g {package}`");
        };
        let version = numbers.map(|it| it.to_string()).join(".");
        if numbers < [*major, *minor, 0] {
            refuse!("{title} {version} is older than {major}.{minor}"; "upgrade it with `npm install -g {package}@latest`");
        }
        Ok(format!("{title} {version}"))
    }

    /// What npm has on record for the program, since asking it takes up to seconds.
    fn installed_version(&self, command: &Command) -> Option<String> {
        let program = std::fs::canonicalize(command.get_program()).ok()?;
        let manifest: Value = files::peek_json(&program.parent()?.with_file_name("package.json"))?;
        manifest["version"].as_str().filter(|_| manifest["name"] == self.package).map(str::to_owned)
    }
}
