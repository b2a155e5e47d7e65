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

    /// Runs `work` while no other process starts, stops or removes a team.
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
        Record::path(&self.dir(name)).exists()
    }

    pub fn open(&self, name: &TeamName) -> Result<Option<Store>> {
        self.has(name).then(|| Store::open(&self.dir(name).canonicalize()?)).transpose()
    }

    /// The teams that are not archived. One that cannot be read is left for `-t` to report.
    pub fn current(&self) -> Result<Vec<Store>> {
        let stores = self.names()?.into_iter().filter_map(|name| self.open(&name).ok().flatten());
        Ok(stores.filter(|store| !store.record.archived).collect())
    }

    /// Whether nothing has this name: no team, even a damaged one, and no task list in `lists`.
    pub fn is_free(&self, name: &TeamName, lists: &Path) -> bool {
        [self.dir(name), lists.join(name.as_str())]
            .iter()
            .all(|dir| dir.symlink_metadata().is_err())
    }

    pub fn create(&self, name: &TeamName, record: &Record) -> Result<Store> {
        let dir = self.dir(name);
        files::create_dir(&dir)?;
        record.write(&dir)?;
        Store::open(&dir.canonicalize()?)
    }

    /// Moves a stopped team out of the way under the name `to`, with all that it holds.
    pub fn archive(&self, store: &Store, to: &TeamName) -> Result<()> {
        let (from, tasks_dir) = (store.tasks_dir(), store.tasks_dir().with_file_name(to.as_str()));
        self.retire(store, &self.dir(to), || {
            Record { archived: true, tasks_dir: tasks_dir.clone(), ..store.record.clone() }
                .write(&store.state_dir)?;
            if_present(fs::rename(from, &tasks_dir)).map(drop).at("move", from)
        })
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
        fs::rename(&store.state_dir, to).at("move", &store.state_dir)
    }

    fn dir(&self, name: &TeamName) -> PathBuf {
        self.root.join(name.as_str())
    }
}
