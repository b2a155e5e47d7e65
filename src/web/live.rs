//! Keeps the state of all teams up to date. One thread sleeps until a file changes, and does nothing
//! while no page is open.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::Json;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::error::{ApiError, blocking};
use super::state;
use crate::model::TeamName;
use crate::os::Wakeup;
use crate::team::{AllTeams, Monitor};

/// Each look takes the teams' locks, so a busy team is not looked at more often than this.
const PAUSE: Duration = Duration::from_millis(25);

pub struct Live {
    teams: Mutex<AllTeams>,
    state: watch::Sender<Arc<Value>>,
    failures: watch::Sender<()>,
}

impl Live {
    pub fn start(teams: AllTeams, wakeup: Wakeup) -> Arc<Self> {
        let state = watch::Sender::new(Arc::new(json!({ "teams": {} })));
        let live =
            Arc::new(Self { teams: Mutex::new(teams), state, failures: watch::Sender::new(()) });
        let follower = Arc::clone(&live);
        std::thread::spawn(move || {
            loop {
                if follower.state.receiver_count() > 0 && follower.refresh().is_err() {
                    // This ends the streams. Each page then says that it is stale, and tries again.
                    follower.failures.send_replace(());
                }
                std::thread::sleep(PAUSE);
                let longest = follower.lock().max_sleep();
                wakeup.wait(longest);
            }
        });
        live
    }

    /// Runs `read` on the team's monitor, once that is up to date.
    pub async fn read<T: Send + 'static>(
        self: &Arc<Self>,
        name: TeamName,
        read: impl FnOnce(&mut Monitor) -> anyhow::Result<T> + Send + 'static,
    ) -> Result<Json<T>, ApiError> {
        let live = Arc::clone(self);
        blocking(move || match live.refresh()?.teams().get_mut(&name) {
            Some(Ok(monitor)) => Ok(Json(read(monitor)?)),
            Some(Err(error)) => Err(ApiError::of(error)),
            None => Err(ApiError::no_team(&name)),
        })
        .await
    }

    pub fn subscribe(&self) -> watch::Receiver<Arc<Value>> {
        self.state.subscribe()
    }

    /// Returns a receiver that changes whenever the teams cannot be read.
    pub fn failures(&self) -> watch::Receiver<()> {
        self.failures.subscribe()
    }

    fn lock(&self) -> MutexGuard<'_, AllTeams> {
        self.teams.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn refresh(&self) -> anyhow::Result<MutexGuard<'_, AllTeams>> {
        let mut teams = self.lock();
        let changed = teams.look()?;
        if changed.is_empty() {
            return Ok(teams);
        }
        let mut all = self.state.borrow()["teams"].as_object().cloned().unwrap_or_default();
        for name in changed {
            match teams.teams().get_mut(&name) {
                Some(team) => all.insert(name.to_string(), state::of_team(&name, team)),
                None => all.remove(name.as_str()),
            };
        }
        self.state.send_replace(Arc::new(json!({ "teams": all })));
        Ok(teams)
    }
}
