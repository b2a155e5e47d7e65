//! Draws the task graph as HTML.

use std::collections::HashSet;

use super::markup::{figure, line, task_class};
use super::number;
use super::task_words::stage_name;
use crate::model::Stage;
use crate::model::graph_layout::{CELL, GAP, MAX_TASKS, lay_out};
use crate::model::run_history::TaskRecord;

const LEGEND: [(&str, &str); 5] = [
    ("completed", "completed"),
    ("working", "in progress"),
    ("pending", "pending"),
    ("waiting", "needs you"),
    ("failed", "failed"),
];

pub fn draw(all: &[TaskRecord]) -> String {
    let tasks = tasks_to_show(all);
    let (rows, widest) = lay_out(&Vec::from_iter(tasks.iter().map(|it| (it.id, &it.after[..]))));
    if rows.is_empty() {
        return String::new();
    }
    let svg = |class: &str, path: &str| {
        let width = widest * CELL;
        format!(
            r#"<svg class="{class}" viewBox="0 0 {width} {GAP}" preserveAspectRatio="none" aria-hidden="true"><path class="edge" d="{path}"/></svg>"#
        )
    };
    let mut graph = format!(r#"<div class="graph" style="--across: {widest}">"#);
    for (down, row) in rows.iter().enumerate() {
        graph.extend((down > 0).then(|| svg("gap", &row.above)));
        let nodes = String::from_iter(row.tasks.iter().map(|&task| node(tasks[task])));
        graph += &format!(r#"<div class="row">{}{nodes}</div>"#, svg("through", &row.through));
    }
    let mut note = "An arrow leads to a task from one that it waited for.".to_owned();
    if all.len() > tasks.len() {
        note += &format!(
            " It shows {MAX_TASKS} of {} tasks: first those that need you, then those in progress, then those with an arrow. The list below has them all.",
            number(all.len() as u64)
        );
    }
    figure(&(graph + "</div>"), &LEGEND, &note)
}

fn tasks_to_show(all: &[TaskRecord]) -> Vec<&TaskRecord> {
    let awaited: HashSet<_> = all.iter().flat_map(|task| &task.after).collect();
    let mut tasks: Vec<_> = all.iter().collect();
    tasks.sort_by_cached_key(|task| {
        let is_alone = task.after.is_empty() && !awaited.contains(&task.id);
        (task.attention.is_none(), task.stage != Stage::InProgress, is_alone)
    });
    tasks.truncate(MAX_TASKS);
    tasks.sort_by_key(|task| task.id);
    tasks
}

fn node(task: &TaskRecord) -> String {
    let (id, class, subject) = (task.id, task_class(task), line(&task.subject, usize::MAX));
    let owner = task.owner.as_ref().map(|owner| format!(" · {owner}")).unwrap_or_default();
    let facts = line(&format!("{id} · {}{owner}", stage_name(task)), usize::MAX);
    format!(
        r##"
<a class="node {class}" href="#task-{id}"><b dir="auto">{subject}</b><small>{facts}</small></a>"##
    )
}
