//! Decides when the selected task's diff is loaded, and loads it. Only [`load`] does I/O, and it runs
//! on another thread.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::model::diff_rows::{DiffText, RowKind};
use crate::model::{Refusal, Task, TaskId, TaskStatus};
use crate::team::Team;

const MAX_BYTES: usize = 1 << 20;
/// A diff that is cut is preceded by a list of at most this many of its files.
const LISTED_FILES: usize = 100;
/// More than one load may run, so that a slow diff does not hold up the next.
const MAX_LOADS: usize = 3;
/// A worktree changes without any event, so its diff is loaded again after this time.
const WORK_IN_PROGRESS_PAUSE: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct DiffRequest {
    task: TaskId,
    revision: u64,
    columns: usize,
}

#[derive(Default)]
pub struct DiffCache {
    wanted: Option<DiffRequest>,
    loading: Vec<DiffRequest>,
    loaded: Option<(DiffRequest, DiffText, Instant)>,
}

impl DiffCache {
    /// Returns `None` until the diff of this revision of the task has been loaded.
    pub fn of(&self, task: &Task) -> Option<&DiffText> {
        let (request, text, _) = self.loaded.as_ref()?;
        (request.task == task.id && request.revision == task.meta().rev).then_some(text)
    }

    /// Returns a request if one is due. The caller must pass its answer to [`Self::store`].
    pub fn begin(&mut self, task: &Task, columns: usize, now: Instant) -> Option<DiffRequest> {
        let request = DiffRequest { task: task.id, revision: task.meta().rev, columns };
        self.wanted = Some(request);
        let is_changing = task.status == TaskStatus::InProgress && task.submission().is_none();
        let is_current = self.loaded.as_ref().is_some_and(|(loaded, _, at)| {
            *loaded == request && !(is_changing && now > *at + WORK_IN_PROGRESS_PAUSE)
        });
        if is_current || self.loading.contains(&request) || self.loading.len() >= MAX_LOADS {
            return None;
        }
        self.loading.push(request);
        Some(request)
    }

    pub fn store(&mut self, request: DiffRequest, text: DiffText, now: Instant) {
        self.loading.retain(|it| *it != request);
        if self.wanted == Some(request) {
            self.loaded = Some((request, text, now));
        }
    }
}

/// An error is shown in place of the diff.
pub fn load(team: &Team, task: &Task, DiffRequest { columns, .. }: DiffRequest) -> DiffText {
    read(team, task, columns).unwrap_or_else(|error| {
        let kind = if error.is::<Refusal>() { RowKind::Note } else { RowKind::Warning };
        DiffText::message(kind, &format!("There is no diff to show: {error:#}"), columns)
    })
}

fn read(team: &Team, task: &Task, columns: usize) -> Result<DiffText> {
    let no_change = || DiffText::message(RowKind::Note, "It has changed no file.", columns);
    let Some(diff) = team.worktrees().diff_of(task)? else { return Ok(no_change()) };
    let (start, is_cut) = diff.start_of(&[], MAX_BYTES)?;
    let mut text = if start.is_empty() { no_change() } else { DiffText::parse(&start, columns) };
    if is_cut {
        let warning =
            format!("Only the first 1 MB is shown. `paneteam diff {}` has it all.", task.id);
        let mut summary = DiffText::message(RowKind::Warning, &warning, columns);
        text.rows.extend(summary.rows.clone());
        let stat = format!("--stat={columns},{columns},{LISTED_FILES}");
        for line in diff.start(&[&stat], MAX_BYTES)?.0.lines() {
            summary.push(RowKind::Context, line, columns);
        }
        text.prepend(summary);
        text.is_cut = true;
    }
    Ok(text)
}
