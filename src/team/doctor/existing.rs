//! The checks of a team that exists: its files, its watchers, and each member's route for mail.

use super::{Check, Verdict, room, watcher};
use crate::agent;
use crate::model::{MemberSpec, State, text};
use crate::store::{Store, Summary, Watch};
use crate::team::Team;
use crate::team::environment::{Context, check_account};

impl Team {
    pub(super) fn examine(&self, context: &Context) -> Vec<Check> {
        let mut checks = vec![room(self.store.state_dir()), room(self.store.tasks_dir())];
        let mut repairs = Vec::new();
        let summary = match self.mend(Store::audit_all, &mut repairs) {
            Ok(summary) => summary,
            Err(error) => return vec![Check::failed("store", &error)],
        };
        let done = "it is mended as far as it can be; check the tasks, and any file that was moved";
        checks.extend(repairs.into_iter().map(|repair| Check::warning("store", repair, done)));
        let tasks = text::count(summary.board.counts().total, "task");
        checks.push(Check::ok(
            "store",
            format!("the files of {} match its journal: {tasks}", self.name()),
        ));
        if self.spec().members.iter().any(|member| member.agent.is_ai())
            && let Err(error) = check_account(
                &self.record().account,
                &agent::accounts(&context.env, &self.spec().members),
            )
        {
            checks.push(Check { verdict: Verdict::Warning, ..Check::failed("agent", &error) });
        }
        let polls = self.names().find_map(|name| self.live_status(name)?.polls);
        checks.push(watcher(polls.as_deref().or_else(|| Watch::try_out(self.store.tasks_dir()))));
        checks
            .extend(self.spec().members.iter().map(|member| self.examine_member(member, &summary)));
        checks
    }

    fn examine_member(&self, spec: &MemberSpec, summary: &Summary) -> Check {
        let (name, (status, is_alive)) = (spec.name.as_str(), self.status_of(&spec.name, summary));
        if let Some(error) = self.store.recent_error(&spec.name) {
            return Check::problem(name, error, "mend that; its runner keeps trying");
        }
        let reason = status.reason.unwrap_or_default();
        let comes_back =
            (is_alive && spec.restart) || (self.is_due_back(spec, summary) && self.is_up());
        match (status.state, status.route.as_deref()) {
            (State::Stopped, _) => Check::ok(name, "it is stopped, and its mail waits"),
            (State::Crashed, _) if comes_back => Check::warning(
                name,
                format!("it is about to be restarted: {reason}"),
                "if this goes on, look at its pane",
            ),
            (state, _) if state.is_down() && !summary.should_run => {
                Check::ok(name, "the team is down, and its mail waits")
            }
            (state, _) if state.is_down() => {
                let finding = format!("it has {}, and its mail waits: {reason}", state.name());
                let verdict = if state == State::Exited && is_alive {
                    Verdict::Warning
                } else {
                    Verdict::Problem
                };
                Check { verdict, ..Check::problem(name, finding, "run `paneteam up`") }
            }
            (State::Waiting, _) => Check::warning(
                name,
                format!("it is waiting: {reason}"),
                format!("go to its pane with `paneteam focus {name}`"),
            ),
            _ if status.paused => Check::warning(
                name,
                "it is paused, and its mail waits",
                format!("run `paneteam resume {name}`"),
            ),
            _ if !spec.agent.is_ai() => {
                Check::ok(name, "mail waits in its inbox, for `paneteam inbox`")
            }
            (_, Some("socket")) => Check::ok(name, "mail goes by Claude Code's session socket"),
            (_, Some("hook")) => Check::ok(
                name,
                "mail goes by a hook, since the session socket is missing or would hold it",
            ),
            (_, Some("typing")) => Check::ok(name, "mail goes by a typed line and a hook"),
            (_, Some(route)) => Check::ok(name, format!("mail goes by its {route}")),
            (_, None) => Check::warning(
                name,
                "it has no route for mail until it has started",
                "run `paneteam doctor` again in a moment",
            ),
        }
    }
}
