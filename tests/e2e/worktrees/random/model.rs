//! What should have become of each task.
//!
//! Each piece of work makes a file that no other does, such as `7.work`, and no task deletes one. So
//! the names in a tree show whose work it holds.

use std::collections::{BTreeMap, BTreeSet};

pub type TaskId = u32;
pub type Files = BTreeSet<String>;

#[derive(Default)]
pub struct Model {
    /// What each member is working on.
    pub attempts: [Option<Attempt>; 2],
    pub pending: Vec<TaskId>,
    /// The attempt with which each completed task has landed.
    pub landed: BTreeMap<TaskId, Attempt>,
    /// The tasks that the next merge has to bring, oldest first.
    pub waiting: Vec<TaskId>,
    /// The user's branch has taken a later task before these.
    pub passed_over: BTreeSet<TaskId>,
    /// The user's branch has held these.
    pub delivered: BTreeSet<TaskId>,
    /// The user's branch has held these, but for a deletion that git's merge has lost.
    pub held_in_part: BTreeSet<TaskId>,
    /// These have landed once, and were sent back with their change.
    pub sent_back: BTreeSet<TaskId>,
    /// The work of every attempt, whatever has become of it.
    pub all_work: Files,
    /// How many `landed` events have been checked.
    pub landings: usize,
    last_number: u32,
}

/// One member's work on one task, from its claim on.
#[derive(Default)]
pub struct Attempt {
    pub task: TaskId,
    pub work: Files,
    /// The notes that it has made, which a later task may delete.
    pub notes: Files,
    /// The notes that it has deleted.
    pub deleted: Files,
    /// The gate refuses a tree with such a file.
    pub bug: Option<String>,
    pub edits_shared_file: bool,
    /// Its `task done` was killed after it had joined the queue.
    pub is_submitted: bool,
}

impl Model {
    pub fn new_name(&mut self, kind: &str) -> String {
        self.last_number += 1;
        format!("{}.{kind}", self.last_number)
    }

    /// Takes in the files that the user's branch has now.
    pub fn see_users_files(&mut self, files: &Files) {
        let held = self.landed.iter().filter(|(_, attempt)| attempt.work.is_subset(files));
        for (&task, attempt) in held {
            if self.delivered.insert(task) && !attempt.deleted.is_disjoint(files) {
                self.held_in_part.insert(task);
            }
        }
        if let Some(last) = self.waiting.iter().rposition(|task| self.delivered.contains(task)) {
            let earlier = self.waiting.drain(..=last);
            self.passed_over.extend(earlier.filter(|task| !self.delivered.contains(task)));
        }
    }

    /// Returns the tasks that may be named as left out.
    pub fn may_be_left_out(&self) -> BTreeSet<TaskId> {
        &self.passed_over | &self.held_in_part
    }

    pub fn send_back(&mut self, task: TaskId) {
        self.landed.remove(&task);
        self.waiting.retain(|&other| other != task);
        self.passed_over.remove(&task);
        self.held_in_part.remove(&task);
        self.sent_back.insert(task);
        self.pending.push(task);
    }
}
