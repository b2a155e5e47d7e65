//! All of a user's teams: one folder each under the state root.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Lock, Record, Store};
use crate::model::TeamName;
use crate::os::files::{self, At, if_present};
use crate::os::{Environment, paths};

pub struct Registry {
    root: PathBuf,
}

impl Registry {
    pub fn new(env: &Environment) -> Result<Self> {
        Ok(Self { root: paths::state_root(env)? })
    }

    /// The registry that holds `store`.
    pub fn of(store: &Store) -> Self {
        Self { root: store.state_dir.with_file_name("") }
    }

    /// Runs `work` while no other process starts, stops or removes a team or a member.
    pub fn exclusively<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        files::create_dir(&self.root)?;
        let mut lock = Lock::new(File::open(&self.root).at("open", &self.root)?);
        let _held = lock.write().at("lock", &self.root)?;
        work()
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
        Record::paths(&self.dir(name)).iter().any(|path| path.exists())
    }

    pub fn open(&self, name: &TeamName) -> Result<Option<Store>> {
        self.has(name).then(|| Store::open(&self.dir(name).canonicalize()?)).transpose()
    }

    /// The folder of each team that is not archived, with the team or why it cannot be opened.
    pub fn current(&self) -> Result<Vec<(PathBuf, Result<Store>)>> {
        let listed = |name: TeamName| match self.open(&name).transpose()? {
            Ok(store) => (!store.record.archived).then(|| (store.record.folder.clone(), Ok(store))),
            Err(error) => Some((Record::folder_of(&self.dir(&name))?, Err(error))),
        };
        Ok(self.names()?.into_iter().filter_map(listed).collect())
    }

    /// Whether nothing has this name: no team, even a damaged one, and no task list in `lists`.
    pub fn is_free(&self, name: &TeamName, lists: &Path) -> bool {
        [self.dir(name), lists.join(name.as_str())]
            .iter()
            .all(|dir| dir.symlink_metadata().is_err())
    }

    pub fn create(&self, name: &TeamName, record: &Record) -> Result<Store> {
        // Made aside, so that a crash leaves no half of a team to keep its name taken.
        let (draft, dir) = (self.root.join(".new"), self.dir(name));
        files::remove_dir(&draft)?;
        files::create_dir(&draft)?;
        files::open(&draft.join(super::JOURNAL))?;
        record.write(&draft)?;
        files::rename(&draft, &dir).at("create", &dir)?;
        files::sync_name(&dir)?;
        Store::open(&dir.canonicalize()?)
    }

    /// Moves a stopped team out of the way under the name `to`, with all that it holds.
    pub fn archive(&self, store: &Store, to: &TeamName) -> Result<()> {
        let (from, tasks_dir) = (store.tasks_dir(), store.tasks_dir().with_file_name(to.as_str()));
        self.retire(store, &self.dir(to), || {
            if_present(files::rename(from, &tasks_dir)).at("move", from)?;
            Record { archived: true, tasks_dir: tasks_dir.clone(), ..store.record.clone() }
                .write(&store.state_dir)
        })
    }

    /// Frees the name of any run whose archiving a crash has cut short.
    pub fn finish_archiving(&self) -> Result<()> {
        for store in self.names()?.iter().filter_map(|name| self.open(name).ok().flatten()) {
            let to = self.root.join(store.tasks_dir().file_name().unwrap_or_default());
            if store.record.archived && !to.exists() {
                self.retire(&store, &to, || Ok(()))?;
            }
        }
        Ok(())
    }

    pub fn remove(&self, store: &Store) -> Result<()> {
        let bin = self.root.join(".removed");
        files::remove_dir(&bin)?;
        self.retire(store, &bin, || match store.owns_tasks_dir() {
            true => files::remove_dir(store.tasks_dir()),
            false => Ok(()),
        })?;
        files::remove_dir(&bin)
    }

    /// Takes a team's state away under the team lock, so that a command that still has the team
    /// open finds it gone, and does not rebuild its task directory.
    fn retire(
        &self,
        store: &Store,
        to: &Path,
        clear_tasks: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let mut lock = Lock::new(files::open(&store.journal_path())?);
        let _held = lock.write()?;
        clear_tasks()?;
        files::rename(&store.state_dir, to).at("move", &store.state_dir)
    }

    pub fn dir(&self, name: &TeamName) -> PathBuf {
        self.root.join(name.as_str())
    }
}
