//! The JSON for a task in any list.

use serde_json::{Value, json};

use crate::model::{LandingStage, TaskCommand, text};
use crate::team::{TaskView, TeamView};

const MAX_BLOCKERS: usize = 100;

pub fn row(found @ TaskView { task, waits_for, .. }: &TaskView, view: &TeamView) -> Value {
    let (stage, tone) = found.label();
    let conflict = view.overview.landing.conflicts_of(task.id);
    let detail = match (conflict, task.failure()) {
        (Some(files), _) => Some(format!("It conflicts with your branch in {files}.")),
        (_, Some(failure)) => Some(failure.to_owned()),
        _ if task.landing_stage() == Some(LandingStage::LeftOut) => Some(format!(
            "Your branch has passed it over. `paneteam merge --only {}` takes it.",
            task.id
        )),
        _ if task.awaits_users_verdict() => task.meta().result.clone(),
        _ => task
            .submission()
            .and_then(|it| it.error.clone().or_else(|| Some(it.gate.as_ref()?.command.clone()))),
    };
    json!({
        "id": task.id,
        "subject": text::line(&task.subject, 200),
        "owner": task.owner().map(|owner| text::line(owner, 40)),
        "stage": stage,
        "tone": tone,
        "detail": detail.map(|detail| text::line(&detail, 300)),
        "waits_for": waits_for[..waits_for.len().min(MAX_BLOCKERS)],
        "priority": task.meta().priority,
        "revision": task.meta().rev,
        "commit": task.commit(),
        "actions": Vec::from_iter(TaskCommand::ALL.into_iter().filter(|it| it.applies_to(task))),
    })
}
