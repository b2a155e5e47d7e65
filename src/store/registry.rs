//! All of a user's teams: one folder each under the state root.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::journal::{Cursor, JOURNAL, Journal};
use super::{Record, Store, Watch};
use crate::model::TeamName;
use crate::os::files::{self, At, if_present};
use crate::os::{Environment, lock, paths};

/// A start may have to check out large worktrees.
pub const START_TIMEOUT: Duration = Duration::from_secs(600);

const LOCKS: &str = ".locks";

pub struct Registry {
    pub(super) root: PathBuf,
}

impl Registry {
    pub fn new(env: &Environment) -> Result<Self> {
        Ok(Self { root: paths::state_root(env)? })
    }

    /// Returns the registry that holds `store`.
    pub fn of(store: &Store) -> Self {
        Self { root: store.state_dir.with_file_name("") }
    }

    /// Takes the start lock of the team with this name. Its holder alone may create, archive or
    /// remove that team, change its record, and start or end its runners. The lock is outside the
    /// team's folder, since it has to outlast a move of that folder.
    pub fn lock_start(&self, name: &TeamName, timeout: Duration) -> Result<File> {
        let dir = self.root.join(LOCKS);
        files::create_dir(&dir)?;
        lock::acquire(&dir.join(name.as_str()), &format!("starting and stopping {name}"), timeout)
    }

    /// Returns a watch that any number of teams can share, and the folder in which teams appear.
    pub fn watch(&self, wake: impl Fn() + Send + 'static) -> Result<(Watch, PathBuf)> {
        files::create_dir(&self.root.join(LOCKS))?;
        let root = self.root.canonicalize().at("open", &self.root)?;
        Ok((Watch::at(root.join(LOCKS), wake), root))
    }

    pub fn names(&self) -> Result<Vec<TeamName>> {
        let entries = if_present(fs::read_dir(&self.root)).at("read", &self.root)?;
        let mut names: Vec<TeamName> = (entries.into_iter().flatten().flatten())
            .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
            .filter(|name| self.has(name))
            .collect();
        names.sort();
        Ok(names)
    }

    pub fn has(&self, name: &TeamName) -> bool {
        let dir = self.dir(name);
        Record::path(&dir).exists() || dir.join(JOURNAL).exists()
    }

    pub fn open(&self, name: &TeamName) -> Result<Option<Store>> {
        self.has(name).then(|| Store::open(&self.dir(name).canonicalize()?)).transpose()
    }

    /// Returns each team that is not archived, as its folder and the result of opening it.
    pub fn current(&self) -> Result<Vec<(PathBuf, Result<Store>)>> {
        let listed = |name: TeamName| match self.open(&name).transpose()? {
            Ok(store) => (!store.record.archived).then(|| (store.record.folder.clone(), Ok(store))),
            Err(error) => Some((Record::folder_of(&self.dir(&name))?, Err(error))),
        };
        Ok(self.names()?.into_iter().filter_map(listed).collect())
    }

    /// Returns whether the name is unused by any team, even a damaged one, and any task list in
    /// `lists`.
    pub fn is_free(&self, name: &TeamName, lists: &Path) -> bool {
        [self.dir(name), lists.join(name.as_str())]
            .iter()
            .all(|dir| dir.symlink_metadata().is_err())
    }

    pub fn create(&self, name: &TeamName, record: &Record) -> Result<Store> {
        // The team is built under a temporary name, so that a crash cannot leave half a team that
        // blocks the name.
        let (draft, dir) = (self.root.join(format!(".new-{name}")), self.dir(name));
        files::remove_dir(&draft)?;
        files::create_dir(&draft)?;
        let (path, mut record) = (draft.join(JOURNAL), record.clone());
        let journal = Journal { file: &files::open(&path)?, path: &path };
        journal.append(
            Cursor::default(),
            vec![record.next_revision(&serde_json::Value::Null)?],
            Vec::new(),
        )?;
        // The record need not be synced, since the journal has it.
        files::write(&Record::path(&draft), &serde_json::to_vec_pretty(&record)?)?;
        files::sync_name(&path)?;
        files::rename(&draft, &dir).at("create", &dir)?;
        files::sync_name(&dir)?;
        Store::open(&dir.canonicalize()?)
    }

    /// Renames a stopped team to `to`, and marks it as archived.
    pub fn archive(&self, store: &Store, to: &TeamName) -> Result<()> {
        let (from, tasks_dir) = (store.tasks_dir(), store.tasks_dir().with_file_name(to.as_str()));
        // This finishes any change that was cut short, so that the journal ends with a whole line.
        store.change(|_| Ok(()))?;
        self.move_away(store, &self.dir(to), |journal| {
            let mut record =
                Record { archived: true, tasks_dir: tasks_dir.clone(), ..store.record.clone() };
            let event = record.next_revision(&Record::stored_json(&store.state_dir))?;
            if_present(files::rename(from, &tasks_dir)).at("move", from)?;
            record.write(&store.state_dir)?;
            journal.append(Cursor(journal.len()?), vec![event], Vec::new()).map(drop)
        })
    }

    /// Finishes any archiving that a crash has interrupted, which frees that run's name.
    pub fn finish_archiving(&self) -> Result<()> {
        for store in self.names()?.iter().filter_map(|name| self.open(name).ok().flatten()) {
            let to = self.root.join(store.tasks_dir().file_name().unwrap_or_default());
            if store.record.archived && !to.exists() {
                let _lock = self.lock_start(store.name(), START_TIMEOUT)?;
                if !to.exists() {
                    self.move_away(&store, &to, |_| Ok(()))?;
                }
            }
        }
        Ok(())
    }

    pub fn remove(&self, store: &Store) -> Result<()> {
        let removed = self.root.join(format!(".removed-{}", store.name));
        files::remove_dir(&removed)?;
        self.move_away(store, &removed, |_| match store.owns_tasks_dir() {
            true => files::remove_dir(store.tasks_dir()),
            false => Ok(()),
        })?;
        files::remove_dir(&removed)
    }

    /// Moves a team's state folder while holding the team lock. A command that still has the team
    /// open then finds it gone, and does not rebuild its task directory.
    fn move_away(
        &self,
        store: &Store,
        to: &Path,
        clear_tasks: impl FnOnce(Journal<'_>) -> Result<()>,
    ) -> Result<()> {
        let (file, _) = store.lock_team()?;
        clear_tasks(Journal { file: &file, path: &store.journal_path() })?;
        files::rename(&store.state_dir, to).at("move", &store.state_dir)
    }

    pub fn dir(&self, name: &TeamName) -> PathBuf {
        self.root.join(name.as_str())
    }
}
