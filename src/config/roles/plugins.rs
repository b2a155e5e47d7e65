//! This module reads the agents of one plugin as roles.
//!
//! People have a thousand of these, so a plugin's files are read only once a role is asked for.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::catalogue::Catalogue;
use super::folders::ClaudeFolders;
use super::{front_matter, keys};
use crate::config::plugins::Plugin;
use crate::model::{Refusal, Role};

/// Claude Code ignores these keys in a plugin's agent, so that installing one grants nothing.
const IGNORED_KEYS: [&str; 3] = ["hooks", "mcpServers", "permissionMode"];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PluginRoles {
    pub name: String,
    root: PathBuf,
    agents: Vec<PathBuf>,
    team_folder: PathBuf,
    /// The user's and the project's folders, in which a role's skills may also be.
    skill_folders: Vec<PathBuf>,
    #[serde(skip)]
    catalogue: OnceLock<Catalogue>,
}

impl PluginRoles {
    pub fn new(Plugin { name, root, agents, .. }: Plugin, folders: &ClaudeFolders) -> Self {
        let team_folder = folders.team_folder.clone();
        let skill_folders = folders.skill_folders().cloned().collect();
        Self { name, root, agents, team_folder, skill_folders, catalogue: OnceLock::new() }
    }

    pub fn catalogue(&self) -> &Catalogue {
        self.catalogue.get_or_init(|| self.read())
    }

    fn read(&self) -> Catalogue {
        let skill_folders = [&self.root].into_iter().chain(&self.skill_folders).cloned().collect();
        let folders = ClaudeFolders::of_plugin(&self.name, &self.team_folder, skill_folders);
        let mut catalogue = Catalogue::default();
        for place in &self.agents {
            for path in folders.markdown_files(place, usize::MAX) {
                // The folders between `agents` and the file are part of the role's name.
                let between = path.parent().and_then(|dir| dir.strip_prefix(place).ok());
                let parts = between.into_iter().flatten().map(|part| part.to_string_lossy() + ":");
                let prefix = format!("{}:{}", self.name, String::from_iter(parts));
                catalogue
                    .add(&path, &prefix, &folders, |contents| self.role(contents, &path, &folders));
            }
        }
        catalogue
    }

    /// A plugin's agent needs no name and no description, and so no front matter.
    fn role(&self, contents: &str, path: &Path, folders: &ClaudeFolders) -> Result<Role, Refusal> {
        let (mut keys, body) = match contents.trim_start_matches('\u{feff}').trim() {
            body if !body.starts_with("---") => (front_matter::Keys::new(), body),
            _ => front_matter::parse(contents)?,
        };
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        for (key, default) in [("name", stem), ("description", format!("From {}", self.name))] {
            if keys.get(key).and_then(front_matter::non_blank).is_none() {
                keys.insert(key.to_owned(), default.into());
            }
        }
        let ignored = IGNORED_KEYS.into_iter().filter(|key| keys.remove(*key).is_some());
        let notes =
            Vec::from_iter(ignored.map(|key| {
                format!("{}: `{key}` has no effect in a plugin's agent.", path.display())
            }));
        let mut role = keys::role(&keys, body, path, folders)?;
        role.prompt = role.prompt.replace("${CLAUDE_PLUGIN_ROOT}", &self.root.to_string_lossy());
        role.notes.extend(notes);
        Ok(role)
    }
}
