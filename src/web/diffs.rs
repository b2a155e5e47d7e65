//! The JSON for a change: its files, one file's lines, and the check before a merge.
//!
//! Lines are sent for one file at a time, so that a huge file hides no other.

use axum::extract::{Path, Query};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::{Answer, with_team};
use crate::actions::MergeCheck;
use crate::model::diff_rows::{DiffText, RowKind};
use crate::model::{TaskId, TeamName, text};

const MAX_FILES: usize = 1000;
const MAX_COMMITS: usize = 200;
const MAX_PATCH_BYTES: usize = 256 << 10;

#[derive(Deserialize)]
pub struct Change {
    /// `None` stands for all that `merge` would bring.
    task: Option<TaskId>,
}

#[derive(Deserialize)]
pub struct File {
    from: String,
    to: String,
    path: String,
    renamed_from: Option<String>,
}

pub async fn files(Path(team): Path<TeamName>, Query(change): Query<Change>) -> Answer {
    with_team(team, move |team| {
        let diff = match change.task {
            _ if team.record().repo.is_none() => None,
            Some(id) => team.worktrees().diff_of(&team.tasks().get(id)?.task)?,
            None => Some(team.worktrees().diff_of_merge()?),
        };
        let Some(diff) = diff else { return Ok(Value::Null) };
        let mut files = diff.files()?;
        let more = files.drain(files.len().min(MAX_FILES)..).count();
        Ok(json!({ "from": diff.from, "to": diff.to, "files": files, "more_files": more }))
    })
    .await
}

pub async fn patch(Path(team): Path<TeamName>, Query(file): Query<File>) -> Answer {
    with_team(team, move |team| {
        let paths = [Some(file.path.as_str()), file.renamed_from.as_deref()];
        let paths = Vec::from_iter(paths.into_iter().flatten().filter(|path| !path.is_empty()));
        let diff = team.worktrees().diff_between(file.from, file.to)?;
        let (start, is_cut) = diff.start_of(&paths, MAX_PATCH_BYTES)?;
        let mut rows = DiffText::parse(&start, usize::MAX).rows;
        rows.retain(|(kind, _)| *kind != RowKind::File);
        Ok(json!({ "rows": rows, "is_cut": is_cut }))
    })
    .await
}

pub async fn merge_check(Path(team): Path<TeamName>) -> Answer {
    with_team(team, |team| {
        let plan = MergeCheck::plan(&team)?;
        if plan.commits.is_empty() {
            return Ok(Value::Null);
        }
        let check = MergeCheck::of(&team, &plan)?;
        let commits = plan.commits.iter().take(MAX_COMMITS);
        let commits = commits.map(|it| json!({ "id": it.id, "subject": text::line(&it.subject, 200) }));
        Ok(json!({
            "into": plan.into,
            "branch": plan.branch,
            "commits": Vec::from_iter(commits),
            "commit_count": plan.commits.len(),
            "files": Vec::from_iter(plan.files.iter().take(MAX_FILES).map(|it| it.to_string_lossy())),
            "file_count": plan.files.len(),
            "left_out": Vec::from_iter(plan.left_out.iter().filter_map(|it| it.task)),
            "in_review": plan.in_review,
            "left_behind": Vec::from_iter(plan.left_behind.iter().map(|it| format!("{}: {}", it.branch, it.summary()))),
            "check": check,
        }))
    })
    .await
}
