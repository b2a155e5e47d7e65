//! This module decides which of several files gets a role's name.
//!
//! The first file wins, unless it is so broken that Claude Code passes over it too. A file that
//! only we refuse keeps its name, or a less restricted role might replace it.

use std::collections::BTreeMap;
use std::path::Path;

use super::folders::ClaudeFolders;
use super::front_matter;
use crate::model::{Refusal, Role};

pub type ByName = BTreeMap<String, Result<Role, Refusal>>;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Catalogue {
    pub by_name: ByName,
    /// The names that only a broken file has had so far, and whether that file declares the name.
    broken: BTreeMap<String, bool>,
}

impl Catalogue {
    /// Reads the file, and adds its role with `prefix` before its name.
    pub fn add(
        &mut self,
        path: &Path,
        prefix: &str,
        folders: &ClaudeFolders,
        parse: impl FnOnce(&str) -> Result<Role, Refusal>,
    ) {
        let contents = folders.read(path);
        if folders.check_limits().is_err() {
            return;
        }
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let role = contents.as_deref().map_err(Refusal::clone).and_then(parse);
        let (declared, is_broken) = match (&role, &contents) {
            (Ok(role), _) => (Some(role.name.clone()), false),
            (_, Ok(contents)) => (front_matter::name(contents), front_matter::is_broken(contents)),
            (_, Err(_)) => (Some(stem.clone()), true),
        };
        let is_declared = declared.is_some();
        let name = format!("{prefix}{}", declared.unwrap_or(stem));
        let mut role = role
            .map(|role| Role { name: name.clone(), ..role })
            .map_err(|it| it.within(format!("cannot use the role in {}", path.display())));
        match (self.by_name.get(&name), self.broken.get(&name)) {
            (None, _) => {}
            (Some(Err(skipped)), Some(&was_declared)) if !is_broken => {
                if was_declared && let Ok(role) = &mut role {
                    role.notes.push(format!("{} is used, since we {skipped}.", path.display()));
                }
            }
            _ => return,
        }
        match is_broken {
            true => self.broken.insert(name.clone(), is_declared),
            false => self.broken.remove(&name),
        };
        self.by_name.insert(name, role);
    }
}
