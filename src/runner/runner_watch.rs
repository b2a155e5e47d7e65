//! The supervisor watches the other runners, and restarts any that is killed.
//!
//! A thread for each blocks on that runner's liveness lock, so a death is seen at once, at no cost.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::restarts::{AfterExit, Restarts};
use crate::model::MemberName;
use crate::os::{Wakeup, files};
use crate::team::Supervisor;

#[derive(Default)]
pub struct RunnerWatch {
    /// This is signalled when a runner dies.
    pub wakeup: Wakeup,
    runners: HashMap<MemberName, Runner>,
}

#[derive(Default)]
struct Runner {
    is_watched: Arc<AtomicBool>,
    restarts: Restarts,
    /// When it was last brought back.
    revived: Option<Instant>,
    /// When to restart the runner, and whether to give up on it then instead.
    due: Option<(Instant, bool)>,
}

impl RunnerWatch {
    /// Restarts `member`'s runner if that is due, and returns the wait until the next check.
    pub fn check(&mut self, supervisor: &Supervisor, member: &MemberName) -> Result<Duration> {
        let store = supervisor.store();
        let runner = self.runners.entry(member.clone()).or_default();
        if store.has_lost_runner(member) {
            let (due, give_up) = *runner.due.get_or_insert_with(|| {
                let ran = runner.revived.map_or(Duration::MAX, |time| time.elapsed());
                match runner.restarts.after_crash(ran) {
                    AfterExit::RestartAfter(delay) => (Instant::now() + delay, false),
                    _ => (Instant::now(), true),
                }
            });
            if let Some(left) = due.checked_duration_since(Instant::now()) {
                return Ok(left);
            }
            (runner.due, runner.revived) = (None, (!give_up).then(Instant::now));
            if let Err(error) = supervisor.revive(member, give_up) {
                store.note_error(member, &error);
                return Ok(super::context::RETRY);
            }
            return Ok(Duration::ZERO);
        }
        runner.due = None;
        // The file has to exist, so that a runner's start raises an event.
        files::create_dir(&store.member_dir(member))?;
        files::open(&store.liveness_path(member))?;
        if store.last_runner(member).is_some() && !runner.is_watched.swap(true, Ordering::SeqCst) {
            let (is_watched, wakeup) = (Arc::clone(&runner.is_watched), self.wakeup.clone());
            let watching = store.on_runner_end(member, move || {
                is_watched.store(false, Ordering::SeqCst);
                wakeup.wake();
            });
            watching.inspect_err(|_| runner.is_watched.store(false, Ordering::SeqCst))?;
        }
        Ok(Duration::MAX)
    }
}
