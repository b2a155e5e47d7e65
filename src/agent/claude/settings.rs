//! Reading the user's Claude Code settings, to foresee how it will behave. They are never written.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::os::checkout::main_checkout;
use crate::os::{Environment, claude_settings, files, paths};

/// The settings files that apply in one folder, the strongest first. One that is not JSON is null.
pub struct Settings(pub(super) Vec<(PathBuf, Value)>);

impl Settings {
    pub fn load(folder: &Path, env: &Environment) -> Self {
        let layers = claude_settings::files(folder, env).into_iter();
        let read = |path: PathBuf| (path.clone(), files::peek_json(&path).unwrap_or_default());
        Self(layers.filter(|path| path.exists()).map(read).collect())
    }

    pub fn broken(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().filter(|(_, settings)| settings.is_null()).map(|(path, _)| path.as_path())
    }

    /// Returns the file that turns our hooks off, and the key that does it.
    pub fn hooks_disabled(&self) -> Option<(&Path, &'static str)> {
        ["/disableAllHooks", "/allowManagedHooksOnly"].into_iter().find_map(|key| {
            let (path, value) = self.values(key).next()?;
            (*value == true).then_some((path, &key[1..]))
        })
    }

    /// Returns whether the user has asked for messages on the session socket to be held or refused.
    pub fn guards_socket(&self) -> bool {
        self.values("/crossSessionInbound").any(|(_, value)| *value != "accept")
    }

    pub fn limits_reading(&self) -> bool {
        let lists = self.values("/permissions/deny").chain(self.values("/permissions/ask"));
        let mut rules = lists.filter_map(|(_, rules)| rules.as_array()).flatten();
        rules.any(|rule| rule.as_str().is_some_and(|rule| rule.starts_with("Read")))
    }

    pub fn asks_about_our_tools(&self) -> bool {
        let lists = self.values("/permissions/ask").filter_map(|(_, rules)| rules.as_array());
        let mut rules = lists.flatten().filter_map(Value::as_str);
        rules.any(|rule| rule.starts_with("mcp__paneteam") || ["*", "mcp__*"].contains(&rule))
    }

    pub fn bypasses_permissions(&self) -> bool {
        self.values("/permissions/defaultMode").any(|(_, mode)| *mode == "bypassPermissions")
    }

    pub fn values<'a>(&'a self, key: &'a str) -> impl Iterator<Item = (&'a Path, &'a Value)> {
        self.0
            .iter()
            .filter_map(move |(path, settings)| Some((path.as_path(), settings.pointer(key)?)))
    }
}

/// Returns the user's `teammateMode`, and the file that sets it.
pub fn teammate_mode(folder: &Path, env: &Environment) -> Option<(PathBuf, String)> {
    let settings = Settings::load(folder, env);
    let (file, mode) = settings.values("/teammateMode").next()?;
    Some((file.to_owned(), mode.as_str()?.to_owned()))
}

/// Returns the rules of this `kind` that a worktree lacks because they are not committed in the
/// main checkout.
pub fn uncommitted_rules(folder: &Path, kind: &str) -> Vec<Value> {
    let rules = |top: &Path, within: &Path| {
        let settings: Value = files::peek_json(&top.join(within).join(".claude/settings.json"))?;
        settings["permissions"][kind].as_array().cloned()
    };
    let top = paths::project_folders(folder).last().unwrap_or(folder);
    let within = folder.strip_prefix(top).unwrap_or(folder);
    let mut left = main_checkout(folder).and_then(|main| rules(&main, within)).unwrap_or_default();
    let own = rules(top, within).unwrap_or_default();
    left.retain(|rule| !own.contains(rule));
    left
}
