//! This module turns each `[[task]]` into a draft, and checks its owner and dependencies.

use super::parse::{FileError, Spanned, check_if_given};
use super::syntax::Task;
use crate::model::{Blocker, Refusal, TaskDraft, TeamSpec, closest, link, text};

pub fn resolve(tasks: &[Spanned<Task>], team: &TeamSpec) -> Result<Vec<TaskDraft>, FileError> {
    let drafts =
        tasks.iter().map(|task| draft(task.get_ref(), team)).collect::<Result<Vec<_>, _>>()?;
    let blockers = link(&drafts)
        .map_err(|(index, refusal)| FileError { at: tasks[index].span().start, refusal })?;
    for (task, blockers) in tasks.iter().zip(blockers) {
        for (name, blocker) in task.get_ref().after.iter().zip(blockers) {
            if let Blocker::Existing(key) = blocker {
                return name.check(|_| Err(unknown_key(key, &drafts)));
            }
        }
    }
    Ok(drafts)
}

fn draft(task: &Task, team: &TeamSpec) -> Result<TaskDraft, FileError> {
    let owner = check_if_given(task.owner.as_ref(), |name| team.resolve(name))?;
    Ok(TaskDraft {
        subject: task.subject.clone(),
        key: task.key.clone(),
        priority: task.priority,
        description: task.description.clone(),
        owner: owner.map(|owner| owner.to_string()),
        after: task.after.iter().map(|key| key.get_ref().clone()).collect(),
        ..TaskDraft::default()
    })
}

fn unknown_key(key: &str, drafts: &[TaskDraft]) -> Refusal {
    let keys: Vec<_> = drafts.iter().filter_map(|draft| draft.key.as_deref()).collect();
    let general = "give the other task a line such as key = \"build\", and name that key here";
    let hint = closest(key, &keys).map_or(general.into(), |near| format!("did you mean `{near}`?"));
    Refusal::new(format!("no task has the key `{}`", text::line(key, 60)), hint)
}
