//! Notifies the user with the terminal bell, a desktop notification or their own command.

use std::sync::mpsc::{self, Sender};

use anyhow::Result;
use jiff::Timestamp;

use super::Supervisor;
use super::rest_watcher::RestWatcher;
use crate::model::{Alert, Alerts, Event, Need, Outcome, TaskAction, TaskId, text};
use crate::os::{Environment, OrLog, log};
use crate::store::{Cursor, Registry, Store};
use crate::team::Team;
use crate::team::alert_routes::{AlertRoutes, Failure};

/// The bookmark keeps the next supervisor from sending an alert again.
const BOOKMARK: &str = "alerts";
/// The kind of problem that a failed `notify.command` is.
const PROBLEM: &str = "notify";

type Job = Box<dyn FnOnce() + Send>;

pub struct Notifier {
    env: Environment,
    cursor: Cursor,
    alerts: Alerts,
    /// The tasks in review that the user has been called for.
    reviews: Vec<TaskId>,
    rest_watcher: RestWatcher,
    /// Commands run one after another on a thread that is started on first use.
    jobs: Option<Sender<Job>>,
}

impl Supervisor {
    pub fn notifier(&self) -> Result<Notifier> {
        let (store, env) = (self.store(), self.context.env.clone());
        let started = store.summary()?.started;
        let cursor = started.max(store.bookmark(BOOKMARK).unwrap_or_default());
        let (alerts, rest_watcher) = (Alerts::default(), RestWatcher::new(store, started));
        Ok(Notifier { env, cursor, alerts, reviews: Vec::new(), rest_watcher, jobs: None })
    }
}

impl Notifier {
    /// Sends alerts for the events since the last call.
    pub fn announce(&mut self, supervisor: &Supervisor) -> Result<()> {
        let store = supervisor.store();
        if !store.has_grown(self.cursor) {
            return Ok(());
        }
        let (mut alerts, mut has_ended_task) = (Vec::new(), false);
        store.history(&mut self.cursor, |entry| {
            has_ended_task |= entry.events.iter().any(completes_task);
            alerts.extend(self.alerts.of(&entry.events).into_iter().map(|alert| (entry.at, alert)));
            Ok(())
        })?;
        // The cursor has moved on, so what we have is sent even if the rest cannot be found out.
        let looked = self.look_at_team(&supervisor.team, has_ended_task, &mut alerts);
        store.set_bookmark(BOOKMARK, self.cursor).or_log("note which alerts were sent");
        self.call(store, &alerts);
        looked
    }

    /// Adds the alerts that follow from the state of the whole team.
    fn look_at_team(
        &mut self,
        team: &Team,
        has_ended_task: bool,
        alerts: &mut Vec<(Timestamp, Alert)>,
    ) -> Result<()> {
        let mut add = |alert: Option<Alert>| alerts.extend(alert.map(|it| (Timestamp::now(), it)));
        if has_ended_task {
            add(all_done(&team.store)?);
        }
        if team.spec().rules.reviewer.is_some() {
            add(self.review_alert(team)?);
        }
        add(self.rest_watcher.look(team)?);
        Ok(())
    }

    /// The user is called once the team has nothing left to do but wait for their verdicts.
    fn review_alert(&mut self, team: &Team) -> Result<Option<Alert>> {
        let (outcome, board) = team.store.change(|change| {
            let summary = change.summary()?;
            Ok((team.status().outcome(&summary)?, summary.board))
        })?;
        self.reviews.retain(|&known| board.in_review().any(|(id, _)| id == known));
        let Some(Outcome::Review(tasks)) = outcome else { return Ok(None) };
        let is_news = tasks.iter().any(|id| !self.reviews.contains(id));
        let text =
            format!("only your review is left: task {}", text::line(&text::list(&tasks), 200));
        self.reviews = tasks;
        Ok(is_news.then_some(Alert { kind: Need::Review, member: None, text }))
    }

    fn call(&mut self, store: &Store, alerts: &[(Timestamp, Alert)]) {
        let notify = &store.spec().rules.notify;
        let Some((_, first)) = alerts.first() else { return };
        let (team, folder) = (store.name().clone(), store.record().folder.clone());
        let web_address = Registry::of(store).web_address();
        let routes = AlertRoutes { team, folder, env: self.env.clone(), web_address };
        if notify.bell {
            routes.ring_bell();
        }
        if notify.desktop {
            // Alerts that arrive together share one desktop notification.
            let more = (alerts.len() > 1).then(|| format!(" (and {} more)", alerts.len() - 1));
            let body = text::line(&first.text, 200) + &more.unwrap_or_default();
            let routes = routes.clone();
            self.queue(move || notify_desktop(&routes, &body));
        }
        let Some(line) = &notify.command else { return };
        for (at, alert) in alerts.iter().cloned() {
            let (routes, line, dir) = (routes.clone(), line.clone(), store.state_dir().to_owned());
            self.queue(move || match routes.run_command(&line, at, &alert) {
                Some(Err(Failure { how, said })) => {
                    log::report_problem(PROBLEM, &format!("notify.command {how}"), &said)
                }
                _ => log::clear_problem(&dir, PROBLEM),
            });
        }
    }

    fn queue(&mut self, job: impl FnOnce() + Send + 'static) {
        let jobs = self.jobs.get_or_insert_with(|| {
            let (sender, jobs) = mpsc::channel::<Job>();
            std::thread::spawn(move || jobs.into_iter().for_each(|job| job()));
            sender
        });
        let _thread_never_ends = jobs.send(Box::new(job));
    }
}

/// The system is asked only if no terminal can show the notification, so that there is just one.
fn notify_desktop(routes: &AlertRoutes, body: &str) {
    if routes.notify_terminals(body).or_log("notify the terminals").unwrap_or(0) == 0
        && let Some(Err(failure)) = routes.notify_system(body)
    {
        tracing::warn!("the desktop notification {}", failure.how);
    }
}

fn completes_task(event: &Event) -> bool {
    let Event::Task { action, task, .. } = event else { return false };
    matches!(action, TaskAction::Completed | TaskAction::Imported) && task.is_completed()
}

fn all_done(store: &Store) -> Result<Option<Alert>> {
    let counts = store.summary()?.board.counts();
    let text = format!("all tasks are done: {counts}");
    Ok((counts.completed == counts.total).then_some(Alert { kind: Need::Done, member: None, text }))
}
