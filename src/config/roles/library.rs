//! The `.claude` folders that apply in one place, and reading from them within the limits.

use std::cell::{Cell, OnceCell};
use std::fs::File;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::front_matter;
use crate::model::{Refusal, limits, refuse};
use crate::os::{Environment, files, paths};

/// Files and folders that one load looks at, and bytes that it reads.
const ENTRIES: usize = 10_000;
const BYTES: usize = 32 << 20;

pub struct Library {
    pub folder: PathBuf,
    /// The nearest first.
    project: Vec<PathBuf>,
    user: Option<PathBuf>,
    skills: OnceCell<Vec<(String, PathBuf)>>,
    entries: Cell<usize>,
    bytes: Cell<usize>,
}

impl Library {
    pub fn new(folder: &Path, env: &Environment) -> Self {
        let home = paths::home(env).ok();
        let project = paths::project_folders(folder).take_while(|it| Some(*it) != home.as_deref());
        Self {
            folder: folder.to_owned(),
            project: project.map(|dir| dir.join(".claude")).collect(),
            user: paths::claude_dir(env).ok(),
            skills: OnceCell::new(),
            entries: Cell::new(0),
            bytes: Cell::new(0),
        }
    }

    /// The strongest first. Within one `agents` folder, that is the last by path.
    pub fn role_files(&self) -> impl Iterator<Item = PathBuf> {
        let dirs = self.project.iter().chain(&self.user);
        dirs.flat_map(|dir| self.markdown(&dir.join("agents"), usize::MAX).into_iter().rev())
    }

    /// The strongest first: for skills, Claude Code puts the user's before the project's.
    pub fn skill_places(&self) -> impl Iterator<Item = &PathBuf> {
        self.user.iter().chain(&self.project)
    }

    /// The skill whose front matter gives it this name.
    pub fn skill_that_says(&self, name: &str) -> Option<PathBuf> {
        let skills = self.skills.get_or_init(|| {
            self.skill_places()
                .flat_map(|dir| self.markdown(&dir.join("skills"), 2))
                .filter(|path| path.ends_with("SKILL.md"))
                .filter_map(|path| Some((front_matter::name(&self.read(&path).ok()?)?, path)))
                .collect()
        });
        skills.iter().find(|(known, _)| known == name).map(|(_, path)| path.clone())
    }

    /// The `.md` files down to `depth`, in order. Links are followed, except into a loop.
    fn markdown(&self, dir: &Path, depth: usize) -> Vec<PathBuf> {
        let walk = WalkDir::new(dir).follow_links(true).max_depth(depth).into_iter();
        let mut found: Vec<_> = walk
            .filter_entry(|entry| entry.file_name() != "node_modules")
            .take_while(|_| self.entries.replace(self.entries.get() + 1) < ENTRIES)
            .flatten()
            .filter(|entry| entry.file_type().is_file())
            .map(|entry| entry.into_path())
            .filter(|path| path.extension().is_some_and(|it| it == "md"))
            .collect();
        found.sort();
        found
    }

    /// As in Claude Code, bytes that are not UTF-8 are replaced.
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
        if self.entries.get() > ENTRIES || self.bytes.get() > BYTES {
            refuse!(
                "the roles and their skills are over the limit of 10,000 files or 32 MiB";
                "move what is not in use out of .claude/agents/"
            );
        }
        Ok(())
    }
}
