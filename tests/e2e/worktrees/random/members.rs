//! What members do: claim a task, work on it, and complete it or lose it.

use std::{fs, thread};

use testkit::Run;

use super::Sequence;
use super::model::Attempt;
use super::stage::{KILLED, Kill, MEMBERS, SHARED, edit_shared_file, files_in, make_file};
use crate::support::*;

/// A gate that kills itself is run again, and one that leaves a file has passed all the same.
const HARMLESS_MISHAPS: [&str; 3] = ["kill -9 $$", "kill -9 $PPID; exit", "trap ': >litter' EXIT"];
const FAILING_MISHAPS: [&str; 3] = ["exit 1", "exit 127", "echo spoilt >>b.txt"];

impl Sequence<'_> {
    /// The member does a piece of work, on a new task if it has none.
    pub fn work(&mut self, member: usize) {
        let mut attempt = self.model.attempts[member].take().unwrap_or_else(|| self.claim(member));
        if !attempt.is_submitted {
            self.edit(member, &mut attempt);
        }
        self.model.attempts[member] = Some(attempt);
    }

    fn claim(&mut self, member: usize) -> Attempt {
        let (world, name) = (&self.stage.world, MEMBERS[member]);
        let task = match self.model.pending.pop() {
            Some(task) => {
                world.run(&format!("task assign {task} {name}")).ok();
                task
            }
            None => world.run("task add Work").ok().parse().unwrap(),
        };
        self.note(format!("{name} claims task {task}"));
        let claimed = world.run(&format!("task claim {task} --as {name}"));
        // The member starts afresh, so that each attempt's work stays apart in the model.
        if claimed.to_string().contains("That attempt's change is in your worktree") {
            assert!(self.model.sent_back.contains(&task), "task {task} was never sent back");
            self.in_worktree(member, "git reset -q --hard HEAD~");
        }
        claimed.ok();
        Attempt { task, ..Attempt::default() }
    }

    fn edit(&mut self, member: usize, attempt: &mut Attempt) {
        let (folder, work) = (&self.stage.worktrees[member], self.model.new_name("work"));
        let mut step = format!("{} makes {work}", MEMBERS[member]);
        make_file(folder, &work);
        match self.rng.usize(..8) {
            0..3 => {
                let place = self.rng.usize(..3);
                edit_shared_file(folder, place, &work);
                attempt.edits_shared_file = true;
                step += &format!(", edits shared line {place}");
            }
            3 | 4 => {
                let note = self.model.new_name("note");
                make_file(folder, &note);
                step += &format!(" and {note}");
                attempt.notes.insert(note);
            }
            5 | 6 => {
                for note in files_in(folder).iter().filter(|name| name.ends_with(".note")) {
                    fs::remove_file(folder.join(note)).unwrap();
                    step += &format!(", deletes {note}");
                    attempt.deleted.insert(note.clone());
                }
            }
            _ => {
                let bug = attempt.bug.get_or_insert_with(|| self.model.new_name("bug"));
                make_file(folder, bug);
                step += &format!(" and {bug}");
            }
        }
        let script = ["git add -A && git commit -qm Work", "git add -A", ":"][self.rng.usize(..3)];
        self.note(format!("{step}; {script}"));
        self.in_worktree(member, script);
        self.model.all_work.insert(work.clone());
        attempt.work.insert(work);
    }

    fn in_worktree(&self, member: usize, script: &str) {
        let mut shell = self.stage.world.command("sh");
        Run::of(shell.args(["-c", script]).current_dir(&self.stage.worktrees[member])).ok();
    }

    /// The task leaves its member without landing.
    pub fn abandon(&mut self, member: usize) {
        self.work(member);
        let task = self.model.attempts[member].take().unwrap().task;
        let words = match self.rng.usize(..4) {
            0 => format!("task fail {task} --as {}", MEMBERS[member]),
            1 => format!("task release {task} --as {}", MEMBERS[member]),
            2 => format!("task assign {task} {}", MEMBERS[1 - member]),
            _ => format!("task rm {task}"),
        };
        self.note(&words);
        self.stage.world.run(&words).ok();
        self.model.pending.extend((!words.contains("rm")).then_some(task));
    }

    /// These members run `task done` at the same time.
    pub fn complete(&mut self, members: &[usize]) {
        let plans = Vec::from_iter(members.iter().map(|&member| self.plan_completion(member)));
        let stage = self.stage;
        let runs = thread::scope(|scope| {
            let start =
                plans.iter().map(|(words, kill, _)| scope.spawn(|| stage.paneteam(words, *kill)));
            Vec::from_iter(Vec::from_iter(start).into_iter().map(|it| it.join().unwrap()))
        });
        for run in &runs {
            self.note(format!("  exit {} {}", run.code, run.stderr.lines().next().unwrap_or("")));
        }
        self.check_landings();
        for ((&member, run), (_, _, may_fail)) in members.iter().zip(runs).zip(plans) {
            self.take_verdict(member, &run, may_fail);
        }
    }

    /// Returns the command, where it is killed, and whether its gate may fail for no fault of the work.
    fn plan_completion(&mut self, member: usize) -> (String, Option<Kill>, bool) {
        if self.model.attempts[member].is_none() || self.one_in(3) {
            self.work(member);
        }
        self.in_worktree(member, "git add -A");
        let task = self.model.attempts[member].as_ref().unwrap().task;
        let (mishap, kill) = match self.rng.usize(..12) {
            0 => (self.rng.choice(HARMLESS_MISHAPS).unwrap(), None),
            1 => (self.rng.choice(FAILING_MISHAPS).unwrap(), None),
            2 => ("", Some(Kill::AtWrite(self.rng.u32(1..80)))),
            3 => ("", Some(Kill::AtGitCall(self.rng.u32(..50)))),
            _ => ("", None),
        };
        self.stage.order_mishap(task, mishap);
        let words = format!("task done {task} --as {}", MEMBERS[member]);
        self.note(format!("{words}, with {mishap:?} in its gate and the kill {kill:?}"));
        (words, kill, FAILING_MISHAPS.contains(&mishap))
    }

    /// Checks that a refusal is for a fault of the task's own, and mends that fault.
    fn take_verdict(&mut self, member: usize, run: &Run, may_fail: bool) {
        let Some(attempt) = &mut self.model.attempts[member] else {
            return assert!([0, KILLED].contains(&run.code), "the task has landed, yet {run}");
        };
        let (folder, task) = (&self.stage.worktrees[member], self.stage.world.task(attempt.task));
        assert_eq!(task["status"], "in_progress", "the task has not landed, after {run}");
        attempt.is_submitted = !task["metadata"]["paneteam"]["submission"].is_null();
        if run.code != KILLED {
            let complaint = run.refused();
            let is_conflict = complaint.contains("conflicts with the team's branch");
            let has_cause = if is_conflict {
                attempt.edits_shared_file
            } else {
                may_fail || attempt.bug.is_some()
            };
            assert!(
                has_cause && complaint.contains("stays open"),
                "it is no fault of the task: {run}"
            );
        }
        if !attempt.is_submitted {
            attempt.bug.take().inspect(|bug| fs::remove_file(folder.join(bug)).unwrap());
            fs::write(folder.join("b.txt"), "one\n").unwrap();
            let text = fs::read_to_string(folder.join(SHARED)).unwrap();
            let kept = text.split_inclusive('\n').filter(|it| !it.starts_with(['<', '=', '>']));
            fs::write(folder.join(SHARED), String::from_iter(kept)).unwrap();
        }
    }
}
