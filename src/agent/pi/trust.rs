//! Pi's question whether to trust a project, which it asks before our extension starts.
//!
//! We foresee it from Pi's files, so that only one member in a folder shows it.

use std::path::Path;

use serde_json::Value;

use crate::agent::profile::OpeningQuestion;
use crate::model::MemberSpec;
use crate::os::{Environment, files, paths};

const QUESTION: &str = "Pi asks whether to trust the folder";
/// Pi asks only if the project's `.pi` holds one of these, or if it has skills in `.agents`.
const PROTECTED: [&str; 8] = [
    "settings.json",
    "mcp.json",
    "extensions",
    "skills",
    "prompts",
    "themes",
    "SYSTEM.md",
    "APPEND_SYSTEM.md",
];
/// These answer the question, or move the files that would.
const DECIDING_FLAGS: [&str; 5] = ["--approve", "-a", "--no-approve", "-na", "--agent-dir"];
/// The dialog's title may be above a small pane.
const SIGNS: [&str; 2] = ["Trust project folder?", "Do not trust"];

pub fn question(spec: &MemberSpec, env: &Environment) -> Option<OpeningQuestion> {
    let (home, folder) = (files::resolve(&paths::home(env).ok()?), files::resolve(&spec.folder));
    let has_skills = |dir: &Path| dir != home && dir.join(".agents/skills").exists();
    let is_protected = PROTECTED.iter().any(|name| folder.join(".pi").join(name).exists())
        || folder.ancestors().any(has_skills);
    if !is_protected || spec.command.iter().any(|word| DECIDING_FLAGS.contains(&word.as_str())) {
        return None;
    }
    let own = env.path("PI_CODING_AGENT_DIR").unwrap_or_else(|| home.join(".pi/agent"));
    let read = |name| files::peek_json::<Value>(&own.join(name)).unwrap_or_default();
    let (decisions, settings) = (read("trust.json"), read("settings.json"));
    let is_decided = folder.ancestors().any(|dir| decisions[&*dir.to_string_lossy()].is_boolean())
        || settings["defaultProjectTrust"].as_str().is_some_and(|it| it != "ask");
    (!is_decided).then_some(OpeningQuestion { text: QUESTION, is_about_folder: true })
}

pub fn dialog(screen: &str) -> Option<String> {
    SIGNS
        .iter()
        .any(|sign| screen.contains(sign))
        .then(|| format!("{QUESTION}; answer it in its pane"))
}
