//! Running a task's gates on its place in the queue. Only a run that nobody has cut short has a verdict.

use anyhow::Result;
use jiff::Timestamp;

use super::lander::Lander;
use super::queue_view::update_submitted;
use super::verdict::Objection;
use crate::model::{Gate, GateEvent, NextStep, QueueStep, Review, RunningGate, Task};
use crate::os::OrLog;
use crate::team::tasks::GateOutcome;
use crate::team::worktrees::{Trouble, named};

impl Lander<'_> {
    pub(super) fn gate(&mut self, task: &Task) -> Result<()> {
        let endings = self.await_endings();
        if !self.view.record_if(QueueStep::GatesStarted, |next| *next == NextStep::StartGates)? {
            return Ok(());
        }
        let candidate = self.view.candidate().and_then(|it| Some((it.commit?, it.on)));
        let tested = self.change_of(task).zip(candidate);
        let mut is_due =
            !skips_gates(task) && self.team.tasks().has_gates(GateEvent::TaskCompleted);
        match (&tested, task.review()) {
            (Some(((repository, change), (commit, on))), None) => {
                repository.check_out(
                    &self.owner,
                    task.id,
                    change,
                    on,
                    commit,
                    self.is_just_committed,
                )?;
            }
            // An accepted task is gated again unless it would land as the files that have passed.
            (Some(((repository, _), (commit, _))), Some(Review { gated: Some(gated), .. })) => {
                is_due &= !repository.have_same_files(gated, commit)?;
                if is_due {
                    repository.check_out_spare(commit, &self.env)?;
                }
            }
            (_, review) => is_due &= review.is_none(),
        }
        if !is_due {
            return self.view.record(QueueStep::GatesPassed);
        }
        let outcome = self.run_gates(task)?;
        self.check_link(outcome.as_ref().is_some_and(|it| it.was_cut_off))?;
        let changed = match &tested {
            Some(((repository, _), (commit, _))) => {
                repository.clean_after_gates(&self.place, task.id, commit)?
            }
            None => Vec::new(),
        };
        let trouble = (!changed.is_empty()).then(|| {
            let why = format!("these changed while its gates ran: {}", named(&changed));
            Objection::Trouble(Trouble::new(why, "keep or undo those changes"))
        });
        let step = match outcome.filter(|_| self.endings() == endings) {
            None => QueueStep::GatesStopped,
            // A shutdown can reach the gate before it reaches us. A gate that is killed twice has refused.
            Some(GateOutcome { was_killed: true, .. }) if !self.has_rerun_killed_gate => {
                self.has_rerun_killed_gate = true;
                QueueStep::GatesStopped
            }
            Some(GateOutcome { refusal, .. }) => {
                self.objection = refusal.map(Objection::Gate).or(trouble);
                if self.objection.is_some() {
                    QueueStep::GatesFailed
                } else {
                    QueueStep::GatesPassed
                }
            }
        };
        self.view.record(step)?;
        update_submitted(self.team, task.id, &self.owner, |task| task.set_gate(None))
    }

    /// Returns `None` if the gates were ended, since the task or one ahead of it has left the queue.
    fn run_gates(&mut self, task: &Task) -> Result<Option<GateOutcome>> {
        let (team, mut is_wanted) = (self.team, true);
        let _scripts = self.repository.map(|it| it.copy_gate_scripts(&self.place)).transpose()?;
        let note_start = |gate: &Gate| {
            let running = RunningGate { command: gate.title(), since: Timestamp::now() };
            update_submitted(team, task.id, &self.owner, |task| {
                task.set_gate(Some(running.clone()))
            })
            .or_log("note which gate runs");
        };
        let is_due =
            |task: &Task, next: &NextStep| *next == NextStep::KeepGating && !skips_gates(task);
        let gates = team.tasks().gate_run_in(
            self.repository.map(|_| &self.place),
            GateEvent::TaskCompleted,
            Some(task),
            self.env.clone(),
        )?;
        let outcome = gates.run_while(note_start, || {
            is_wanted = is_wanted && self.view.is_still(is_due);
            is_wanted
        });
        Ok(is_wanted.then_some(outcome))
    }
}

fn skips_gates(task: &Task) -> bool {
    task.submission().is_some_and(|submission| submission.skips_gates)
}
