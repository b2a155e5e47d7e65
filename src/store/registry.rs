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

    /// Whether neither a team nor anyone's task list in `lists` has this name.
    pub fn is_free(&self, name: &TeamName, lists: &Path) -> bool {
        !self.has(name) && lists.join(name.as_str()).symlink_metadata().is_err()
    }

    pub fn create(&self, name: &TeamName, record: &Record) -> Result<Store> {
        let dir = self.dir(name);
        // Without a record, anything here is what an interrupted `rm` had yet to delete.
        files::remove_dir(&dir)?;
        files::create_dir(&dir)?;
        record.write(&dir)?;
        Store::open(&dir.canonicalize()?)
    }

    /// Moves a stopped team out of the way under the name `to`, with all that it holds.
    pub fn archive(&self, mut store: Store, to: &TeamName) -> Result<()> {
        let from = store.record.tasks_dir.clone();
        let tasks_dir = from.with_file_name(to.as_str());
        store.update_record(Record { archived: true, tasks_dir, ..store.record.clone() })?;
        if_present(fs::rename(&from, store.tasks_dir())).at("move", &from)?;
        fs::rename(&store.state_dir, self.dir(to)).at("move", &store.state_dir)
    }

    pub fn remove(&self, store: Store) -> Result<()> {
        if store.owns_tasks_dir() {
            files::remove_dir(store.tasks_dir())?;
        }
        let record = Record::path(&store.state_dir);
        fs::remove_file(&record).at("remove", &record)?;
        files::remove_dir(&store.state_dir)
    }

    fn dir(&self, name: &TeamName) -> PathBuf {
        self.root.join(name.as_str())
    }
}
