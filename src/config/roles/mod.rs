//! Roles are Claude Code's subagent files. A project's role overrides the user's of the same name.
//! A plugin's role is named `plugin:name`, or by its bare name if no other role has that.
//!
//! Loading never fails. If a file cannot be used, its error is kept for whoever asks for that role.

mod catalogue;
mod folders;
mod front_matter;
mod hooks;
mod keys;
mod plugins;
mod skills;
mod tools;

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::plugins::Plugins;
use crate::model::{Refusal, Role, refuse, text};
use crate::os::{Environment, in_threads};
use catalogue::{ByName, Catalogue};
use folders::ClaudeFolders;
use plugins::PluginRoles;

const READING_THREADS: usize = 4;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Roles {
    by_name: ByName,
    #[serde(default)]
    plugins: Vec<PluginRoles>,
    /// This is the limit that kept some files from being read, if one did.
    cut_short: Option<Refusal>,
}

impl Roles {
    pub fn load(folder: &Path, env: &Environment) -> Self {
        let folders = ClaudeFolders::new(folder, env);
        let mut catalogue = Catalogue::default();
        for path in folders.role_files() {
            catalogue.add(&path, "", &folders, |contents| {
                let (keys, body) = front_matter::parse(contents)?;
                keys::role(&keys, body, &path, &folders)
            });
        }
        let enabled = Plugins::load(folder, env).enabled.into_iter();
        let plugins = enabled.map(|plugin| PluginRoles::new(plugin, &folders)).collect();
        Self { by_name: catalogue.by_name, plugins, cut_short: folders.check_limits().err() }
    }

    /// Ignores the letter case of `name`.
    pub fn get(&self, name: &str) -> Result<&Role, Refusal> {
        let lower = name.to_lowercase();
        let is_named = |it: &&PluginRoles| lower.starts_with(&(it.name.to_lowercase() + ":"));
        let named = self.plugins.iter().filter(is_named).flat_map(|it| &it.catalogue().by_name);
        let alike = self.by_name.iter().chain(named).filter(|it| it.0.to_lowercase() == lower);
        let role = match alike.min_by_key(|(known, role)| (*known != name, role.is_err())) {
            Some((_, role)) => role,
            None => self.by_bare_name(name)?,
        };
        role.as_ref().map_err(Refusal::clone)
    }

    fn by_bare_name(&self, name: &str) -> Result<&Result<Role, Refusal>, Refusal> {
        // A file of the user's that was left unread may have this name.
        if self.cut_short.is_some() {
            return Err(self.unknown(name));
        }
        let end = format!(":{}", name.to_lowercase());
        let mut found =
            Vec::from_iter(self.of_plugins().filter(|it| it.0.to_lowercase().ends_with(&end)));
        if found.iter().any(|(_, role)| role.is_ok()) {
            found.retain(|(_, role)| role.is_ok());
        }
        match found[..] {
            [] => Err(self.unknown(name)),
            [(_, role)] => Ok(role),
            _ => {
                let names = text::line(&text::list(found.iter().map(|it| it.0)), 2000);
                refuse!("several plugins have a role `{}`", text::line(name, 60); "name one of {names}")
            }
        }
    }

    /// This reads every plugin.
    fn of_plugins(&self) -> impl Iterator<Item = (&String, &Result<Role, Refusal>)> {
        in_threads(READING_THREADS, &self.plugins, |plugin| _ = plugin.catalogue());
        self.plugins.iter().flat_map(|plugin| &plugin.catalogue().by_name)
    }

    /// Returns the usable roles, in the order of their names. The plugins' come last.
    pub fn iter(&self) -> impl Iterator<Item = &Role> {
        self.by_name.iter().chain(self.of_plugins()).flat_map(|(_, role)| role)
    }

    /// Returns the names of the roles that were added, changed or removed, except the plugins'.
    pub fn changes_since(&self, old: &Roles) -> Vec<String> {
        let usable = self.by_name.values().chain(old.by_name.values()).flatten();
        let names: BTreeSet<_> = usable.map(|role| &role.name).collect();
        let differs = |name: &&String| self.by_name.get(*name) != old.by_name.get(*name);
        names.into_iter().filter(differs).cloned().collect()
    }

    fn unknown(&self, name: &str) -> Refusal {
        let known: Vec<_> = self.iter().map(|role| role.name.as_str()).collect();
        let Refusal { cause, hint } = Refusal::unknown("role", name, &known);
        // If no role is usable, the user has probably meant one whose file is broken.
        let broken = self.by_name.values().find_map(|role| role.as_ref().err());
        match self.cut_short.as_ref().or(broken.filter(|_| known.is_empty())) {
            Some(reason) => Refusal::new(format!("{cause}; {reason}"), &reason.hint),
            None if known.is_empty() => Refusal::new(
                cause,
                "there are no roles here: go without one, or write it in .claude/agents/",
            ),
            None => Refusal::new(cause, text::line(&hint, 2000)),
        }
    }
}

#[cfg(test)]
mod tests;
