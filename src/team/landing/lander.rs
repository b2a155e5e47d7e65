//! Taking one submitted task through its steps, as the queue allows.

use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::queue_view::{LOOK_EVERY, QueueView};
use super::review_request::{hand_over, review_request};
use super::verdict::{Objection, Verdicts};
use crate::model::{
    Candidate, Event, MemberName, NextStep, Placement, QueueStep, Repo, Review, Task, TaskChange,
    TaskId,
};
use crate::os::{self, Environment, files, lock};
use crate::team::Team;
use crate::team::worktrees::{Repository, Trouble};

pub struct Lander<'a> {
    pub(super) team: &'a Team,
    pub(super) owner: MemberName,
    pub(super) env: Environment,
    /// This is `None` if the task is gated in the user's checkout.
    pub(super) repository: Option<&'a Repository<'a>>,
    /// The task is gated in its owner's worktree, or in the spare one after its review.
    pub(super) place: MemberName,
    pub(super) view: QueueView<'a>,
    /// The member whose runner this process is, if it is one.
    pub runner: Option<MemberName>,
    /// A task that was pending becomes so again if it is refused, with this owner.
    pub restores: Option<Option<String>>,
    /// Why the latest run of the gates has failed.
    pub(super) objection: Option<Objection>,
    pub(super) has_rerun_killed_gate: bool,
    /// We have committed the work and not waited since, so the worktree holds nothing else.
    pub(super) is_just_committed: bool,
    placement: Placement,
    lock: Option<File>,
    /// When we have last looked for tasks that no process is landing.
    locks_tried: Option<Instant>,
}

impl<'a> Lander<'a> {
    /// The gates run with the variables `env`.
    pub fn new(
        team: &'a Team,
        repository: Option<&'a Repository<'a>>,
        id: TaskId,
        owner: MemberName,
        env: Environment,
    ) -> Result<Self> {
        let view = QueueView::new(team, id, owner.clone())?;
        let place = if view.is_accepted { Repo::spare() } else { owner.clone() };
        Ok(Self {
            repository: repository.filter(|_| is_worktree(team, &place)),
            place,
            view,
            team,
            owner,
            env,
            runner: None,
            restores: None,
            objection: None,
            has_rerun_killed_gate: false,
            is_just_committed: false,
            placement: Placement::InPlace,
            lock: None,
            locks_tried: None,
        })
    }

    /// Returns whether this process is the one that lands the task.
    pub fn try_lock(&mut self) -> Result<bool> {
        if self.lock.is_none() {
            files::create_dir(&self.team.store.member_dir(&self.owner))?;
            let file = files::open(&lock_path(self.team, self.view.id, &self.place))?;
            // Whoever checks for an abandoned task holds the lock for a moment.
            self.lock = os::poll(Duration::from_millis(20), || file.try_lock().ok()).map(|()| file);
        }
        Ok(self.lock.is_some())
    }

    /// Returns once the task has landed, or has been refused or withdrawn.
    pub fn run(mut self) -> Result<()> {
        let (id, mut has_joined) = (self.view.id, false);
        while let Some((task, next)) = self.view.look()? {
            if self.lock.is_none() {
                if !self.try_lock()? {
                    self.view.sleep();
                }
            } else if task.submission().is_some_and(|submission| !submission.is_committed) {
                self.commit(&task)?;
                self.is_just_committed = true;
            } else if !std::mem::replace(&mut has_joined, true) {
                self.join(&task)?;
            } else {
                self.take_step(&task, next)?;
            }
        }
        if self.lock.take().is_some() && !is_worktree(self.team, &self.place) {
            files::remove_file(&lock_path(self.team, id, &self.owner))?;
        }
        self.team.worktrees().save_withdrawn_work(id)
    }

    fn take_step(&mut self, task: &Task, next: NextStep) -> Result<()> {
        let change = self.change_of(task).context("the task has no change");
        match next {
            NextStep::Join | NextStep::KeepGating => self.join(task),
            NextStep::Stack { on } => {
                let commit =
                    change.and_then(|(repository, change)| repository.stack(change, &on))?;
                self.view.record(QueueStep::Stacked(Candidate { on, commit }))
            }
            NextStep::StartGates => self.gate(task),
            NextStep::Wait => self.drop_abandoned_tasks(),
            NextStep::Land => match self.reviewer(task) {
                Some(reviewer) => self.hold_for_review(task, &reviewer),
                // The user has waived its review since it joined, so it has to take its place in line.
                None if self.placement == Placement::Alone => self.join(task),
                None => self.land(task),
            },
            NextStep::RefuseForGates => {
                let objection = self.objection.take().context("the gates' verdict is lost")?;
                self.verdicts().refuse(task.id, &objection)
            }
            NextStep::RefuseForConflict => {
                let ((repository, change), on) =
                    (change?, self.view.candidate().context("no candidate")?.on);
                let trouble = match self.view.is_accepted {
                    true => Trouble::new(
                        repository.describe_conflict(change, &on)?,
                        "keep what each side needs",
                    ),
                    false => repository.show_conflict(&self.owner, task.id, change, &on)?,
                };
                self.verdicts().refuse(task.id, &Objection::Conflict(trouble))
            }
        }
    }

    /// Returns who has to accept the task before it lands.
    fn reviewer(&self, task: &Task) -> Option<MemberName> {
        let is_exempt = self.view.is_accepted || task.submission().is_some_and(|it| it.skips_gates);
        self.team.spec().reviewer_of(&self.owner).filter(|_| !is_exempt)
    }

    fn hold_for_review(&mut self, task: &Task, reviewer: &MemberName) -> Result<()> {
        let (team, gated) = (self.team, self.view.candidate().and_then(|it| it.commit));
        // No runner would hand the review to an external member.
        let is_external = team.spec().find(reviewer).is_some_and(|it| !it.agent.has_pane());
        let request =
            is_external.then(|| review_request(team, task, reviewer, None)).transpose()?;
        if let (Some(repository), Some(commit)) = (self.repository, &gated) {
            repository.save_for_task(task.id, commit)?;
        }
        team.store.change(|change| {
            let Some((task, NextStep::Land)) = self.view.look_within(change)? else {
                return Ok(());
            };
            let review = Review {
                reviewer: reviewer.clone(),
                gated: gated.clone(),
                is_handed_over: false,
                accepted: None,
            };
            self.verdicts().hold(change, &self.view.summary, task, review)?;
            request
                .as_ref()
                .map_or(Ok(()), |request| hand_over(team, change, self.view.id, request))
        })
    }

    fn join(&mut self, task: &Task) -> Result<()> {
        let repository = self.change_of(task).map(|(repository, _)| repository);
        repository.map(Repository::follow).transpose()?;
        self.placement = match repository {
            None => Placement::InPlace,
            Some(_) if self.reviewer(task).is_some() => Placement::Alone,
            Some(_) => Placement::Stacked,
        };
        self.view
            .record(QueueStep::Joined { member: self.place.clone(), placement: self.placement })
    }

    fn land(&mut self, task: &Task) -> Result<()> {
        let repository = self.change_of(task).map(|(repository, _)| repository);
        let _lock = repository.map(Repository::lock_branch).transpose()?;
        repository.map(Repository::follow_locked).transpose()?;
        if !matches!(self.view.look()?, Some((_, NextStep::Land))) {
            return Ok(());
        }
        let candidate = self.view.candidate();
        if let (Some(repository), Some(Candidate { commit: Some(commit), .. })) =
            (repository, &candidate)
        {
            repository.advance(commit)?;
        }
        let has_landed =
            self.team.store.change(|change| match self.view.look_within(change)? {
                Some((task, NextStep::Land)) => {
                    self.verdicts().land(change, &self.view.summary, task, candidate.as_ref())
                }
                _ => Ok(false),
            })?;
        // This puts the ref back where the journal has it.
        repository.filter(|_| !has_landed).map(Repository::follow_locked).transpose().map(drop)
    }

    /// Takes out of the queue each task that no process is landing, and then waits for a change.
    fn drop_abandoned_tasks(&mut self) -> Result<()> {
        self.is_just_committed = false;
        // Every waiting task wakes at each change, and would otherwise try the locks of all the others.
        let is_due = self.locks_tried.is_none_or(|at| at.elapsed() >= LOOK_EVERY);
        if !is_due {
            self.view.sleep();
            return Ok(());
        }
        self.locks_tried = Some(Instant::now());
        let (team, view) = (self.team, &mut self.view);
        let must_wait = team.store.change(|change| {
            let must_wait = matches!(view.look_within(change)?, Some((_, NextStep::Wait)));
            for (task, owner) in view.summary.queue.tasks().filter(|(task, _)| *task != view.id) {
                if !lock::is_held(&lock_path(team, task, owner)) {
                    change.record(Event::Queue { task, step: QueueStep::Left });
                }
            }
            Ok(must_wait)
        })?;
        if must_wait {
            view.sleep();
        }
        Ok(())
    }

    /// This changes whenever somebody ends the processes among which our gates and hooks run.
    pub(super) fn endings(&self) -> Option<Vec<u64>> {
        let members = [&self.owner].into_iter().chain(&self.runner);
        members.map(|member| self.team.store.times_ended(member)).collect()
    }

    /// A command on another host that was cut off says nothing about the task.
    pub(super) fn check_link(&self, was_cut_off: bool) -> Result<()> {
        let far = was_cut_off.then(|| self.team.far_member(&self.place)).flatten();
        far.map_or(Ok(()), |far| Err(far.host.lost()))
    }

    pub(super) fn await_endings(&self) -> Option<Vec<u64>> {
        os::poll(lock::TIMEOUT, || self.endings()).or(Some(Vec::new()))
    }

    pub(super) fn change_of<'t>(
        &self,
        task: &'t Task,
    ) -> Option<(&'a Repository<'a>, &'t TaskChange)> {
        Some((self.repository?, task.meta().change.as_ref()?))
    }

    pub(super) fn verdicts(&self) -> Verdicts<'_> {
        Verdicts {
            team: self.team,
            owner: &self.owner,
            is_runner: self.runner.is_some(),
            is_accepted: self.view.is_accepted,
            restores: self.restores.as_ref(),
        }
    }
}

fn is_worktree(team: &Team, place: &MemberName) -> bool {
    *place == Repo::spare()
        || team.spec().find(place).is_some_and(|member| team.has_worktree(member))
}

/// Whoever lands the task holds this lock.
fn lock_path(team: &Team, task: TaskId, owner: &MemberName) -> PathBuf {
    match is_worktree(team, owner) {
        true => team.worktrees().lock_path(owner),
        false => team.store.member_dir(owner).join(format!("task-{task}.lock")),
    }
}
