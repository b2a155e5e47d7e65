//! Landing tasks beside a runner's loop, which has to go on meanwhile.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::lander::Lander;
use crate::model::{MemberName, TaskAction, TaskId, text};
use crate::os::{Environment, OrLog};
use crate::remote::OutOfReach;
use crate::team::Team;

const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// The tasks that threads of this runner are landing.
#[derive(Clone, Default)]
pub struct LandingThreads(Arc<Mutex<BTreeSet<TaskId>>>);

impl LandingThreads {
    /// Starts to land a task of `owner`, unless a thread is at it. `team` is the runner's own.
    pub(in crate::team) fn start(
        &self,
        team: &Team,
        id: TaskId,
        owner: &MemberName,
        env: impl FnOnce() -> Environment,
    ) {
        if !self.with(|tasks| tasks.insert(id)) {
            return;
        }
        let (threads, runner, env) = (self.clone(), team.caller.clone(), env());
        let team = Team::for_runner(team.store.clone(), owner);
        std::thread::spawn(move || {
            let land = || {
                let team = team.refreshed()?;
                let (owner, repository) =
                    (team.caller.clone(), team.worktrees().repository_with(env.clone())?);
                let mut lander = Lander::new(&team, repository.as_ref(), id, owner, env.clone())?;
                lander.runner = Some(runner.clone());
                lander.run()
            };
            // An error here, such as a key that cannot sign, is no fault of the task's.
            let mut out_of_reach_since = None;
            for failures in 1.. {
                let start = Instant::now();
                let Err(error) = land() else { break };
                // A try that has got anywhere shows that the host was there.
                if !error.is::<OutOfReach>() || start.elapsed() > LONGEST_PAUSE {
                    out_of_reach_since = None;
                }
                // The owner's runner starts the landing again once it has a new link.
                if error.is::<OutOfReach>() {
                    let since = out_of_reach_since.get_or_insert_with(Instant::now);
                    let stays_away = since.elapsed() >= team.spec().rules.host_timeout();
                    if runner == team.caller
                        || (stays_away && release(&team, id).or_log("release a task").is_some())
                    {
                        break;
                    }
                }
                tracing::warn!(
                    "task {id} could not land: {}",
                    text::line(&format!("{error:#}"), 300)
                );
                if failures > 1 {
                    stall(&team, id, &format!("{error:#}")).or_log("record why a task cannot land");
                }
                std::thread::sleep(Duration::from_secs(failures).min(LONGEST_PAUSE));
            }
            threads.with(|tasks| tasks.remove(&id));
            team.store.wake(&team.caller);
        });
    }

    fn with<T>(&self, edit: impl FnOnce(&mut BTreeSet<TaskId>) -> T) -> T {
        edit(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Gives a task to others whose owner is down, and whose gates cannot run on that owner's host.
fn release(team: &Team, id: TaskId) -> Result<()> {
    team.store.change(|change| {
        if let Some(mut task) = change.task(id)?.filter(|it| it.is_submitted_by(&team.caller)) {
            task.disown();
            let notice = format!(
                "{}'s host stays out of reach, so the {} goes to others.",
                team.caller,
                task.title()
            );
            change.post(&MemberName::system(), &MemberName::user(), notice);
            change.put(TaskAction::Released, &team.caller, &mut task);
        }
        Ok(())
    })
}

/// Shows the error with the task, and calls the user the first time.
fn stall(team: &Team, id: TaskId, error: &str) -> Result<()> {
    team.store.change(|change| {
        let Some(task) =
            change.task(id)?.filter(|task| task.submission().is_some_and(|it| it.error.is_none()))
        else {
            return Ok(());
        };
        let notice =
            format!("The {} cannot land, and is tried again until it can: {error}", task.title());
        change.post(&MemberName::system(), &MemberName::user(), notice);
        team.tasks().update_metadata(change, id, |task| {
            task.set_gate(None);
            task.meta_mut().submission.iter_mut().for_each(|it| it.error = Some(error.to_owned()));
        })
    })?;
    team.store.wake(&team.caller);
    Ok(())
}
