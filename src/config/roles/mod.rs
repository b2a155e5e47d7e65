//! The roles on offer in a folder: Claude Code's subagent files, the project's before the user's.
//!
//! Loading never fails. A file that cannot be used is kept with its cause, for whoever asks for it.

mod front_matter;
mod hooks;
mod keys;
mod library;
mod skills;
mod tools;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::model::{Refusal, Role, text};
use crate::os::Environment;
use library::Library;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Roles {
    by_name: BTreeMap<String, Result<Role, Refusal>>,
    /// The limit that kept some files from being read.
    cut_short: Option<Refusal>,
}

impl Roles {
    pub fn load(folder: &Path, env: &Environment) -> Self {
        let library = Library::new(folder, env);
        let mut by_name = BTreeMap::new();
        let mut unnamed = Vec::new();
        for path in library.role_files() {
            let contents = library.read(&path);
            if library.check_limits().is_err() {
                break;
            }
            let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let name = contents.as_deref().map_or(Some(stem.clone()), front_matter::name);
            let role = contents.and_then(|contents| keys::role(&contents, &path, &library));
            let role =
                role.map_err(|it| it.within(format!("cannot use the role in {}", path.display())));
            match (name, role) {
                // A broken file holds its name, or a looser role might quietly take its place.
                (Some(name), role) => drop(by_name.entry(name).or_insert(role)),
                (None, role) => unnamed.push((stem, role)),
            }
        }
        for (stem, role) in unnamed {
            by_name.entry(stem).or_insert(role);
        }
        Self { by_name, cut_short: library.check_limits().err() }
    }

    /// The role of this name, in any letter case.
    pub fn get(&self, name: &str) -> Result<&Role, Refusal> {
        let lower = name.to_lowercase();
        let alike = self.by_name.iter().filter(|(known, _)| known.to_lowercase() == lower);
        match alike.min_by_key(|(known, role)| (*known != name, role.is_err())) {
            Some((_, role)) => role.as_ref().map_err(Refusal::clone),
            None => Err(self.unknown(name)),
        }
    }

    /// The roles that can be used, by name.
    pub fn iter(&self) -> impl Iterator<Item = &Role> {
        self.by_name.values().flatten()
    }

    /// The names of the roles that were added, changed or removed.
    pub fn changes_since(&self, old: &Roles) -> Vec<String> {
        let names: BTreeSet<_> = self.iter().chain(old.iter()).map(|role| &role.name).collect();
        let differs = |name: &&String| self.by_name.get(*name) != old.by_name.get(*name);
        names.into_iter().filter(differs).cloned().collect()
    }

    fn unknown(&self, name: &str) -> Refusal {
        let known: Vec<_> = self.iter().map(|role| role.name.as_str()).collect();
        let Refusal { cause, hint } = Refusal::unknown("role", name, &known);
        // With no role to offer, a broken file may well be the one that was meant.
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
