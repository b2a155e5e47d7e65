//! The wording that both formats share for a task: its stage, its size, and what stood in its way.

use super::{Report, length, number};
use crate::model::run_history::{AttentionKind, DiffSize, TaskRecord};
use crate::model::{LandingStage, RefusalKind, Stage, text};

/// A refusal shows this much of the end of a gate's or a hook's output.
const LAST_LINES: usize = 10;
const LAST_BYTES: usize = 1500;

pub const NO_ATTENTION: &str = "No task needs you.";

/// A refusal or a conflict.
pub struct Setback {
    pub title: String,
    pub text: String,
}

impl Report<'_> {
    pub(super) fn task_facts(&self, task: &TaskRecord) -> Vec<String> {
        let owner = task.owner.as_ref().or(task.stints.last().map(|stint| &stint.owner));
        let facts = [
            Some(owner.map_or("no owner".to_owned(), |owner| text::line(owner, 60))),
            (!task.stints.is_empty()).then(|| length(task.time())),
            task.ended.map(|at| format!("ended {}", self.time(at))),
            (task.spent.tokens > 0).then(|| format!("{} tokens", number(task.spent.tokens))),
            task.spent.cost.map(|it| it.to_string()),
            (!task.after.is_empty()).then(|| format!("after {}", text::list(&task.after))),
            (task.attempts > 0).then(|| text::count(task.attempts, "attempt")),
            task.change
                .as_ref()
                .map(|it| it.size.map_or("git cannot read its change".into(), size)),
        ];
        facts.into_iter().flatten().collect()
    }

    /// Returns the task's refusals and conflicts, oldest first.
    pub(super) fn setbacks(&self, task: &TaskRecord) -> Vec<Setback> {
        let conflicts = task.conflicts.iter();
        let conflicts = conflicts.map(|it| (it.at, "Conflict with your branch", it.files.clone()));
        let refusals = task.refusals.iter().map(|it| match it.kind {
            RefusalKind::Gate => (it.at, "Refused by a gate", last_lines(&it.reason)),
            RefusalKind::Conflict => (it.at, "Refused for a conflict", it.reason.clone()),
            RefusalKind::Review => (it.at, "Rejected", it.reason.clone()),
            RefusalKind::Other => (it.at, "Refused", last_lines(&it.reason)),
        });
        let mut all = Vec::from_iter(conflicts.chain(refusals));
        all.sort_by_key(|it| it.0);
        let setback =
            |(at, what, text)| Setback { title: format!("{what} · {}", self.time(at)), text };
        all.into_iter().map(setback).collect()
    }
}

pub fn stage_name(task: &TaskRecord) -> &'static str {
    match task.attention {
        Some(AttentionKind::SetAside) => "set aside",
        Some(AttentionKind::Conflict) => "in conflict",
        _ => task.landing.map_or(task.stage.name(), LandingStage::name),
    }
}

/// Returns the task's result, unless it is a failure that only repeats the last refusal.
pub fn result(task: &TaskRecord) -> Option<&str> {
    let last = task.refusals.last().filter(|_| task.stage == Stage::Failed);
    task.result.as_deref().filter(|result| last.is_none_or(|it| !result.ends_with(&it.reason)))
}

/// Returns the title of a group of tasks that need the user, and what to do about each.
pub fn attention_heading(kind: AttentionKind) -> (&'static str, &'static str) {
    match kind {
        AttentionKind::Failed => ("Failed", "Nobody works on these until you retry them."),
        AttentionKind::SetAside => {
            ("Set aside", "These were refused too often. A retry gives them new attempts.")
        }
        AttentionKind::Conflict => (
            "In conflict with your branch",
            "The team cannot follow your branch until this is sent back, or merged by hand.",
        ),
        AttentionKind::LeftOut => ("Left out", "Your branch has taken later tasks, and not these."),
        AttentionKind::InReview => ("In review", "These land once they are accepted."),
        AttentionKind::NoChange => {
            ("Changed nothing", "Read their results, and send back any task whose work is missing.")
        }
    }
}

/// Shortens a reason to one line. Its first line says what failed, and its last often says why.
pub fn one_line(reason: &str) -> String {
    let mut lines = reason.lines().filter(|line| !line.trim().is_empty());
    let first = text::line(lines.next().unwrap_or_default(), 200);
    let Some(last) = lines.next_back() else { return first };
    let gap = if lines.next().is_some() { " … " } else { " " };
    format!("{first}{gap}{}", text::line(last, 120))
}

/// Formats a size as "2 files, +30 −4".
fn size(DiffSize { files, added, removed }: DiffSize) -> String {
    format!("{}, +{} −{}", text::count(files, "file"), number(added), number(removed))
}

/// Keeps the first line, which names the command, and the end of that command's output.
fn last_lines(reason: &str) -> String {
    let Some((first, output)) = reason.trim_end().split_once('\n') else {
        return reason.to_owned();
    };
    let lines = Vec::from_iter(output.lines());
    let skipped = lines.len().saturating_sub(LAST_LINES);
    let gap = (skipped > 0).then(|| format!("… ({})\n", text::count(skipped, "earlier line")));
    let ending = text::ending(&lines[skipped..].join("\n"), LAST_BYTES);
    format!("{first}\n{}{ending}", gap.unwrap_or_default())
}
