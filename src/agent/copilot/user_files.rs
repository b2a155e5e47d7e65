//! Reads the user's own configuration of Copilot CLI.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::agent::json;
use crate::os::checkout::main_checkout;
use crate::os::{Environment, paths};

pub const HOME: &str = "COPILOT_HOME";
/// This allows every tool. The exact value `true` also trusts every folder.
pub const ALLOW_ALL: &str = "COPILOT_ALLOW_ALL";

/// Returns whether `folder` is in a trusted one, or is a worktree of a checkout that is.
pub fn trusts(folder: &Path, env: &Environment) -> bool {
    let trusted: Vec<PathBuf> =
        serde_json::from_value(read(env, "config.json")["trustedFolders"].take())
            .unwrap_or_default();
    let is_trusted = |folder: &Path| trusted.iter().any(|above| folder.starts_with(above));
    is_trusted(folder) || main_checkout(folder).is_some_and(|it| is_trusted(&it))
}

/// Returns whether the user may have set Copilot CLI up to ask about nothing.
pub fn may_allow_all(env: &Environment) -> bool {
    env.get(ALLOW_ALL).is_some()
        || read(env, "settings.json")["defaultPermissionMode"] == "allow-all"
}

/// A file that is missing or broken reads as null.
fn read(env: &Environment, name: &str) -> Value {
    let home = env.path(HOME).or_else(|| Some(paths::home(env).ok()?.join(".copilot")));
    let bytes = home.and_then(|home| std::fs::read(home.join(name)).ok());
    let file = json::parse_commented(&bytes.unwrap_or_default());
    file.ok().filter(Value::is_object).unwrap_or_default()
}
