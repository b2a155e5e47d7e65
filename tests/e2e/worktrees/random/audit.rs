//! Checks of what paneteam has done against the model.

use std::collections::BTreeSet;

use super::Sequence;
use super::merging::task_id;
use super::model::{Files, TaskId};
use super::stage::{SHARED, files_in};
use crate::support::*;

/// Checks that a diff, as pairs of a status and a name, adds all of `work` and nobody else's files.
#[track_caller]
pub fn check_changes(changes: &[(&str, &str)], work: &Files, notes: &Files) {
    let is_usual = |&&(status, name): &&(&str, &str)| match status {
        "A" => notes.contains(name),
        "D" => name.ends_with(".note"),
        _ => name == SHARED,
    };
    let rest = BTreeSet::from_iter(changes.iter().filter(|it| !is_usual(it)).copied());
    assert_eq!(rest, work.iter().map(|name| ("A", &**name)).collect(), "in {changes:?}");
}

impl Sequence<'_> {
    /// Each new landing has to be one attempt's work, and a tree that has passed the gate.
    pub fn check_landings(&mut self) {
        for event in self.stage.world.events("landed").iter().skip(self.model.landings) {
            let (task, commit) = (task_id(&event["task"]), event["commit"].as_str().unwrap());
            self.note(format!("  task {task} has landed"));
            let mut attempts = self.model.attempts.iter_mut();
            let attempt = attempts.find_map(|it| it.take_if(|it| it.task == task));
            let attempt = attempt.expect("a task lands once");
            let shown =
                self.stage.git(&format!("show --format=%T --name-status --no-renames {commit}"));
            let tree = shown.lines().next().unwrap();
            assert!(self.stage.has_passed(task, tree), "{commit} has not passed its gate");
            let changes = Vec::from_iter(shown.lines().filter_map(|line| line.split_once('\t')));
            check_changes(&changes, &attempt.work, &attempt.notes);
            self.model.landed.insert(task, attempt);
            self.model.waiting.push(task);
            self.model.landings += 1;
        }
    }

    /// A task that was passed over and taken later on may still be named, if no trailer came with it.
    pub fn check_left_out(&self, named: BTreeSet<TaskId>) {
        let (most, least) =
            (&self.model.may_be_left_out(), &self.model.passed_over - &self.model.delivered);
        assert!(
            least.is_subset(&named) && named.is_subset(most),
            "{named:?} are named, of {most:?}"
        );
    }

    pub fn check_stages(&self) {
        let mut left_out = BTreeSet::new();
        for task in self.stage.world.tasks() {
            let (id, stage) = (task_id(&task["id"]), &task["metadata"]["paneteam"]["stage"]);
            assert_eq!(
                task["status"] == "completed",
                self.model.landed.contains_key(&id),
                "{task}"
            );
            if stage == "left_out" {
                left_out.insert(id);
            } else if self.model.landed.contains_key(&id) {
                assert!(stage == "delivered" && self.model.delivered.contains(&id), "{task}");
            }
        }
        assert!(left_out.is_subset(&self.model.may_be_left_out()), "{left_out:?} are left out");
    }

    /// A reflog does not count, since git prunes it.
    pub fn check_work_is_reachable(&self) {
        let objects = self.stage.git("rev-list --objects --all");
        let mut found = Files::from_iter(objects.split_whitespace().map(str::to_owned));
        found.extend(self.stage.worktrees.iter().flat_map(|folder| files_in(folder)));
        let lost = &self.model.all_work - &found;
        assert!(lost.is_empty(), "{lost:?} cannot be reached");
    }
}
