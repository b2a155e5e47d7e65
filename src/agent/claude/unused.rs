//! What a teammate's requests leave out, since it would be paid for in each and seldom or never used.

use serde_json::Value;

use super::settings::Settings;
use crate::agent::Setup;

/// The team's tools replace the first two, and the others serve commands that a person starts.
const TOOLS: [&str; 4] = ["Workflow", "ListAgents", "ScheduleWakeup", "ReportFindings"];

/// These are long and seldom needed, so the model loads them with `ToolSearch` when it wants them.
const DEFERRED_TOOLS: [&str; 2] = ["Agent", "AskUserQuestion"];

/// These come with Claude Code, and have long descriptions. They stay usable by name.
const SKILLS: [&str; 9] = [
    "claude-api",
    "code-review",
    "dataviz",
    "update-config",
    "keybindings-help",
    "fewer-permission-prompts",
    "plugin-authoring",
    "workflow-authoring",
    "loop",
];

/// Adds to our `settings`, and returns the tools that our plugin is to defer. A tool stays if the
/// member's role, `allow` or arguments name it, and a skill if the user has a setting for it.
pub fn leave_out(settings: &mut Value, Setup { spec, env, .. }: &Setup<'_>) -> Vec<&'static str> {
    let listed = spec.role.iter().flat_map(|role| role.tools.iter().flatten());
    let named = Vec::from_iter(listed.chain(&spec.allow).chain(&spec.command));
    let is_named =
        |tool: &str| named.iter().any(|it| it.split([',', ' ', '=']).any(|it| it == tool));
    if let Some(denied) = settings["permissions"]["deny"].as_array_mut() {
        denied.extend(TOOLS.into_iter().filter(|tool| !is_named(tool)).map(Value::from));
    }
    let users = Settings::load(&spec.folder, env);
    for skill in SKILLS {
        if users.values(&format!("/skillOverrides/{skill}")).next().is_none() {
            settings["skillOverrides"][skill] = "name-only".into();
        }
    }
    DEFERRED_TOOLS.into_iter().filter(|tool| !is_named(tool)).collect()
}
