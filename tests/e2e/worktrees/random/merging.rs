//! What the user does with paneteam: `merge` and `task reject`.

use serde_json::Value;
use testkit::Run;

use super::Sequence;
use super::model::{Files, TaskId};
use super::stage::{KILLED, Kill};
use crate::support::*;

pub fn task_id(id: &Value) -> TaskId {
    id.as_str().expect("a task's id").parse().unwrap()
}

/// Returns what a merge and its check have to agree on. A commit that is made twice has two ids.
fn promise(run: &Run) -> (i32, usize, [Value; 4]) {
    let report: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run}"));
    let facts = ["files", "conflicts", "left_out", "refusal"].map(|key| report[key].clone());
    (run.code, report["commits"].as_array().unwrap().len(), facts)
}

impl Sequence<'_> {
    /// Returns the task that conflicts with the user's branch, if one does.
    pub fn merge(&mut self) -> Option<TaskId> {
        if self.one_in(5) {
            let kills = [Kill::AtWrite(self.rng.u32(1..20)), Kill::AtGitCall(self.rng.u32(..35))];
            let kill = self.rng.choice(kills);
            self.note(format!("merge, with the kill {kill:?}"));
            let run = self.stage.paneteam("merge", kill);
            assert!([0, 1, KILLED].contains(&run.code), "{run}");
            self.model.see_users_files(&self.stage.users_files());
        }
        self.note(format!("merge, which has to bring {:?}", self.model.waiting));
        let (stage, before) = (self.stage, self.stage.git("rev-parse main"));
        let (check, run) =
            (stage.world.run("merge --check --json"), stage.world.run("merge --json"));
        assert_eq!(promise(&check), promise(&run), "`merge --check` and `merge`");
        let (code, commits, [files, _, left_out, refusal]) = promise(&run);
        let left_out = left_out.as_array().unwrap();
        self.check_left_out(left_out.iter().map(|it| task_id(&it["task"])).collect());
        if code != 0 {
            assert_eq!(stage.git("rev-parse main"), before, "a refused merge has moved the branch");
            let named = |task: &TaskId| refusal.to_string().contains(&format!("reject {task}`"));
            let task = self.model.waiting.iter().copied().find(named);
            assert!(task.is_some_and(|it| self.model.landed[&it].edits_shared_file), "{run}");
            return task;
        }
        let changes = stage.git(&format!("diff-tree --name-status {before} main"));
        let changes = Vec::from_iter(changes.lines().filter_map(|line| line.split_once('\t')));
        assert_eq!(files, Value::from_iter(changes.iter().map(|it| it.1)), "the promised files");
        // The rest of a task that the user has in part is still offered.
        let report: Value = serde_json::from_str(&run.stdout).unwrap();
        let brought = report["tasks"].as_array().unwrap().iter().map(task_id);
        let rests = brought.filter(|task| self.model.held_in_part.contains(task)).count();
        assert_eq!(commits, self.model.waiting.len() + rests, "one commit for each task, in {run}");
        let waiting =
            Vec::from_iter(self.model.waiting.iter().map(|task| &self.model.landed[task]));
        let work = Files::from_iter(waiting.iter().flat_map(|it| it.work.clone()));
        let notes = Files::from_iter(waiting.iter().flat_map(|it| it.notes.clone()));
        super::audit::check_changes(&changes, &work, &notes);
        self.model.see_users_files(&stage.users_files());
        if let Some(change) = self.rng.choice(left_out).filter(|_| self.one_in(2)) {
            let commit = change["commit"].as_str().unwrap();
            self.run_git(&format!("git cherry-pick -X theirs {commit}"));
        }
        None
    }

    pub fn reject_any(&mut self) {
        let tasks = Vec::from_iter(self.model.landed.keys().copied());
        self.rng.choice(tasks).inspect(|&task| self.reject(task));
    }

    fn reject(&mut self, task: TaskId) {
        let words =
            format!("task reject {task} --json{}", if self.rng.bool() { " --drop" } else { "" });
        self.note(&words);
        let run = self.stage.world.run(&words);
        if self.model.delivered.contains(&task)
            && (run.code != 0 || !self.model.may_be_left_out().contains(&task))
        {
            return drop(run.refused());
        }
        for sent_back in run.json().as_array().unwrap().iter().map(|it| task_id(&it["id"])) {
            let may_conflict = self.model.landed[&sent_back].edits_shared_file;
            assert!(sent_back == task || may_conflict, "task {sent_back} is sent back too");
            self.note(format!("  task {sent_back} is sent back"));
            self.model.delivered.remove(&sent_back);
            self.model.send_back(sent_back);
        }
    }

    /// Finishes what kills have cut short, and takes all that can be taken.
    pub fn merge_the_rest(&mut self) {
        for member in 0..self.model.attempts.len() {
            while self.model.attempts[member].as_ref().is_some_and(|it| it.is_submitted) {
                self.complete(&[member]);
            }
        }
        while let Some(task) = self.merge() {
            self.reject(task);
        }
    }
}
