//! A live view of all of the user's teams. They share one watch, since a user has only a few.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;

use super::Monitor;
use crate::model::TeamName;
use crate::os::{Environment, OrLog, Wakeup};
use crate::store::{Changed, Registry, Watch};
use crate::team::Selector;

pub struct AllTeams {
    registry: Registry,
    root: PathBuf,
    watch: Watch,
    wakeup: Wakeup,
    /// The last look has taken its events, and has not been finished.
    has_failed: bool,
    /// Archived runs are left out.
    teams: BTreeMap<TeamName, Result<Monitor>>,
    /// Whether a thread waits for the end of one of that team's runners.
    is_end_awaited: BTreeMap<TeamName, Arc<AtomicBool>>,
}

impl AllTeams {
    /// `wakeup` is signalled when it is time for [`Self::look`].
    pub fn new(wakeup: Wakeup) -> Result<Self> {
        let (registry, waker) = (Registry::new(&Environment::current())?, wakeup.clone());
        let (watch, root) = registry.watch(move || waker.wake())?;
        let (teams, is_end_awaited) = Default::default();
        Ok(Self { registry, root, watch, wakeup, has_failed: false, teams, is_end_awaited })
    }

    /// Has alerts link to this address, for as long as the returned file is open.
    pub fn link_alerts_to(&self, port: u16, address: &str) -> Result<File> {
        self.registry.add_web_address(port, address)
    }

    /// Returns how long it is safe to wait for the wake-up.
    pub fn max_sleep(&self) -> Duration {
        self.watch.max_sleep()
    }

    pub fn teams(&mut self) -> &mut BTreeMap<TeamName, Result<Monitor>> {
        &mut self.teams
    }

    /// Brings all views up to date. Returns the teams that have changed, come or gone.
    pub fn look(&mut self) -> Result<Vec<TeamName>> {
        let mut news = Vec::new();
        // A new team or member adds paths, whose earlier changes have raised no event.
        loop {
            let paths = self.paths();
            let mut changed = self.watch.changed_among(&paths);
            changed.anything |= std::mem::replace(&mut self.has_failed, true);
            news.extend(self.update(&changed)?);
            self.has_failed = false;
            if self.paths() == paths {
                return Ok(news);
            }
        }
    }

    fn paths(&self) -> Vec<PathBuf> {
        let of_teams = self.teams.values().flatten().flat_map(Monitor::paths);
        of_teams.chain([self.root.clone()]).collect()
    }

    fn update(&mut self, changed: &Changed) -> Result<Vec<TeamName>> {
        let is_unsure = changed.anything || self.watch.failure().is_some();
        let may_be_new = is_unsure || changed.paths.contains(&self.root);
        let has_moved = |name: &TeamName| changed.paths.contains(&self.root.join(name.as_str()));
        let names = self.registry.names()?;
        let (mut before, mut news) = (std::mem::take(&mut self.teams), Vec::new());
        for name in names {
            let looked = match before.remove(&name) {
                // Another run may have taken its name.
                Some(Ok(mut monitor)) if !has_moved(&name) => {
                    monitor.look(changed).ok().map(|has_changed| (monitor, has_changed))
                }
                // It is an archived run.
                None if !may_be_new && !has_moved(&name) => continue,
                _ => None,
            };
            let (monitor, has_changed) = match looked {
                Some((monitor, has_changed)) => (Some(Ok(monitor)), has_changed),
                None => (open(&name).transpose(), true),
            };
            news.extend(has_changed.then(|| name.clone()));
            self.teams.extend(monitor.map(|monitor| (name, monitor)));
        }
        self.await_runners();
        Ok(news.into_iter().chain(before.into_keys()).collect())
    }

    /// When a runner is killed, the others record it. So it is enough to wait for one of each team.
    fn await_runners(&mut self) {
        for team in self.teams.values().flatten().map(Monitor::team) {
            let is_awaited = self.is_end_awaited.entry(team.name().clone()).or_default();
            let alive = || team.names().find(|name| team.store.is_alive(name));
            let Some(member) = (!is_awaited.load(Ordering::SeqCst)).then(alive).flatten() else {
                continue;
            };
            is_awaited.store(true, Ordering::SeqCst);
            let (flag, wakeup) = (Arc::clone(is_awaited), self.wakeup.clone());
            let waiting = team.store.on_runner_end(member, move || {
                flag.store(false, Ordering::SeqCst);
                wakeup.wake();
            });
            if waiting.or_log("wait for a runner's end").is_none() {
                is_awaited.store(false, Ordering::SeqCst);
            }
        }
    }
}

fn open(name: &TeamName) -> Result<Option<Monitor>> {
    let team = Selector::of(name).open()?;
    (!team.record().archived).then(|| team.status().monitor()).transpose()
}
