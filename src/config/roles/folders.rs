//! This module finds the `.claude` folders that apply to a team, and limits how much is read there.

use std::cell::{Cell, OnceCell};
use std::fs::File;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::front_matter;
use crate::model::{Refusal, limits, refuse};
use crate::os::{Environment, files, paths};

/// One load of the roles looks at no more files and folders than this.
const MAX_ENTRIES: usize = 10_000;
const MAX_BYTES: usize = 32 << 20;

#[derive(Default)]
pub struct ClaudeFolders {
    pub team_folder: PathBuf,
    /// The name of the plugin whose roles are being read, if they are a plugin's.
    pub plugin: Option<String>,
    /// The folder that is nearest to the team's comes first.
    project: Vec<PathBuf>,
    user: Option<PathBuf>,
    skills: OnceCell<Vec<(String, PathBuf)>>,
    entries: Cell<usize>,
    bytes: Cell<usize>,
}

impl ClaudeFolders {
    pub fn new(folder: &Path, env: &Environment) -> Self {
        let home = paths::home(env).ok();
        let project = paths::project_folders(folder).take_while(|it| Some(*it) != home.as_deref());
        Self {
            team_folder: folder.to_owned(),
            project: project.map(|dir| dir.join(".claude")).collect(),
            user: paths::claude_dir(env).ok(),
            ..Self::default()
        }
    }

    pub fn of_plugin(name: &str, team_folder: &Path, skill_folders: Vec<PathBuf>) -> Self {
        let (team_folder, plugin) = (team_folder.to_owned(), Some(name.to_owned()));
        Self { team_folder, plugin, project: skill_folders, ..Self::default() }
    }

    /// Lists the files in order of precedence. Within one `agents` folder, the last path wins.
    pub fn role_files(&self) -> impl Iterator<Item = PathBuf> {
        let dirs = self.project.iter().chain(&self.user);
        dirs.flat_map(|dir| self.markdown_files(&dir.join("agents"), usize::MAX).into_iter().rev())
    }

    /// For skills, Claude Code gives the user's folder precedence over the project's.
    pub fn skill_folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.user.iter().chain(&self.project)
    }

    /// Finds a skill by the name in its front matter.
    pub fn skill_named(&self, name: &str) -> Option<PathBuf> {
        let skills = self.skills.get_or_init(|| {
            self.skill_folders()
                .flat_map(|dir| self.markdown_files(&dir.join("skills"), 2))
                .filter(|path| path.ends_with("SKILL.md"))
                .filter_map(|path| Some((front_matter::name(&self.read(&path).ok()?)?, path)))
                .collect()
        });
        skills.iter().find(|(known, _)| known == name).map(|(_, path)| path.clone())
    }

    /// Returns the `.md` files down to `depth`, sorted. It follows links, except into a loop.
    pub fn markdown_files(&self, dir: &Path, depth: usize) -> Vec<PathBuf> {
        let walk = WalkDir::new(dir).follow_links(true).max_depth(depth).into_iter();
        let mut found: Vec<_> = walk
            .filter_entry(|entry| entry.file_name() != "node_modules")
            .take_while(|_| self.entries.replace(self.entries.get() + 1) < MAX_ENTRIES)
            .flatten()
            .filter(|entry| entry.file_type().is_file())
            .map(|entry| entry.into_path())
            .filter(|path| path.extension().is_some_and(|it| it == "md"))
            .collect();
        found.sort();
        found
    }

    /// Replaces bytes that are not UTF-8, as Claude Code does.
    pub fn read(&self, path: &Path) -> Result<String, Refusal> {
        self.check_limits()?;
        let bytes = match File::open(path).and_then(|it| files::read_capped(it, limits::TEXT)) {
            Ok(bytes) => bytes,
            Err(error) => refuse!("{error}"; "check the permissions of {}", path.display()),
        };
        self.bytes.set(self.bytes.get() + bytes.len());
        limits::check_size("the file", bytes.len())?;
        Ok(String::from_utf8_lossy(&bytes).replace("\r\n", "\n"))
    }

    pub fn check_limits(&self) -> Result<(), Refusal> {
        if self.entries.get() > MAX_ENTRIES || self.bytes.get() > MAX_BYTES {
            refuse!(
                "the roles and their skills are over the limit of 10,000 files or 32 MiB";
                "move what is not in use out of .claude/agents/"
            );
        }
        Ok(())
    }
}
