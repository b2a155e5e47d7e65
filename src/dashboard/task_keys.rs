//! These keys act on the selected task, on either screen.

use super::app::{App, Effect, Notice, Overlay};
use super::form::{Form, FormKind};
use crate::actions::Action;
use crate::model::{LandingStage, TaskCommand};
use crate::team::TeamView;

/// Each command has its key and its name.
pub const TASK_KEYS: [(TaskCommand, &str, &str); 6] = [
    (TaskCommand::Accept, "A", "accept"),
    (TaskCommand::Reject, "R", "reject"),
    (TaskCommand::Drop, "D", "drop"),
    (TaskCommand::Retry, "T", "retry"),
    (TaskCommand::Fail, "F", "fail"),
    (TaskCommand::Remove, "X", "remove"),
];

impl App {
    /// Does nothing if `letter` is not in [`TASK_KEYS`], or no task is selected.
    pub(super) fn task_command(&mut self, letter: char, team_view: &TeamView) -> Option<Effect> {
        let (key, _, verb) = TASK_KEYS.into_iter().find(|(_, key, _)| key.starts_with(letter))?;
        let task = &self.task(team_view)?.task;
        let id = task.id;
        if self.is_busy(id) {
            return None;
        }
        if matches!(key, TaskCommand::Accept) && task.landing_stage() == Some(LandingStage::Landed)
        {
            self.notice = Some(Notice::Done(format!("Task {id} has landed already. B merges it.")));
            self.select_next_waiting();
            return None;
        }
        if !key.applies_to(task) {
            let cause =
                format!("you cannot {verb} task {id}: its stage is `{}`", task.stage_name());
            self.notice = Some(Notice::Refused { cause, hint: None });
            return None;
        }
        let confirm = |verb: &str, consequence: &str, action| Overlay::Confirm {
            question: format!("{verb} {}?", task.title()),
            consequence: consequence.to_owned(),
            action,
        };
        self.overlay = Some(match key {
            TaskCommand::Accept => return Some(Effect::Start(Action::Accept(id))),
            TaskCommand::Retry => return Some(Effect::Start(Action::Retry(id))),
            TaskCommand::Reject => Overlay::Form(Form::new(FormKind::Reject(id), None, team_view)),
            TaskCommand::Drop => confirm(
                "Drop",
                "Its change is taken out, and it is marked as failed. Later tasks that no longer \
                 apply are sent back.",
                Action::Drop(id),
            ),
            TaskCommand::Fail => confirm(
                "Fail",
                "Work on it stops, and its dependants wait until it is retried.",
                Action::Fail(id),
            ),
            TaskCommand::Remove => confirm(
                "Remove",
                match task.landing_stage() {
                    Some(LandingStage::Landed) => {
                        "The task is deleted, but its change stays on the team's branch. To take \
                         the change out, drop it."
                    }
                    _ if task.review().is_some() => {
                        "The task is deleted, and its change can no longer be merged. Its \
                         dependants stop waiting for it."
                    }
                    _ => "The task is deleted, and its dependants stop waiting for it.",
                },
                Action::Remove(id),
            ),
        });
        None
    }
}
