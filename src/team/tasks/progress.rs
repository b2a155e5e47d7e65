//! Working on tasks: claiming, finishing, and passing them on. Each is one atomic change.

use anyhow::Result;
use jiff::Timestamp;

use super::Tasks;
use super::list::{assignment, existing, unfinished};
use crate::model::{
    Assignment, MemberName, Message, MessageId, MessageKind, OfferDelay, Stage, Task, TaskAction,
    TaskId, TaskStatus, closing_question, describe_plan_hold, limits, refuse,
};
use crate::os::OrLog;
use crate::store::Change;
use crate::team::mail::notices;

impl Tasks<'_> {
    /// Claims the task `id`, or with `None` the next one that is ready for the caller.
    pub fn claim(&self, id: Option<TaskId>) -> Result<Assignment> {
        if let Some(until) = self.team.plan_hold(&self.team.caller) {
            let hold = describe_plan_hold(until, &jiff::tz::TimeZone::system());
            refuse!("{} cannot claim a task: {hold}", self.team.caller; "end the turn; tasks are handed out again after the reset");
        }
        let Some(member) = self.team.caller_with_worktree() else {
            let claimed = self.claim_only(id)?;
            let note =
                self.start_note(claimed.task.id, self.team.team_work_hint(&self.team.caller))?;
            return Ok(Assignment { note, ..claimed });
        };
        // The worktree is reset before the claim, so that no crash leaves a task on older work.
        let (summary, worktrees) = (self.team.store.summary()?, self.team.worktrees());
        let Some(id) = id.or(summary.board.next_for(&member.name, true, Timestamp::now())) else {
            return self.refuse_none_ready();
        };
        let found = self.get(id)?;
        found.task.check_not_in_review()?;
        found.task.clone().claim(&member.name, &unfinished(&found))?;
        if worktrees.check_free_for(&summary, &member.name, id)? {
            return Ok(found);
        }
        let prepared = worktrees.prepare_for_task()?;
        let note = self.start_note(id, prepared)?;
        self.claim_only(Some(id)).map(|claimed| Assignment { note, ..claimed })
    }

    /// Returns what the caller has to know of its checkout before it starts the task. `prepared` is
    /// what the preparation of its worktree has said.
    pub(in crate::team) fn start_note(
        &self,
        id: TaskId,
        prepared: Option<String>,
    ) -> Result<Option<String>> {
        if self.team.record().repo.is_none() {
            return Ok(prepared);
        }
        self.team.worktrees().save_withdrawn_work(id).or_log("save an earlier owner's work");
        let found = self
            .team
            .store
            .change(|change| change.task(id)?.map(|task| assignment(change, task)).transpose())?;
        let (Some(found), worktrees) = (found, self.team.worktrees()) else { return Ok(prepared) };
        let notes = [
            prepared,
            worktrees.offer_earlier_work(&found.task)?,
            worktrees.missing_work(&found.waited_for)?,
        ];
        Ok(notes.into_iter().flatten().reduce(|first, next| first + " " + &next))
    }

    fn claim_only(&self, id: Option<TaskId>) -> Result<Assignment> {
        if let Some(id) = id {
            return self.team.store.change(|change| self.claim_within(change, id));
        }
        let mut summary = self.team.store.summary()?;
        self.team.store.change(|change| {
            change.follow(&mut summary, |_| {})?;
            match summary.board.next_for(&self.team.caller, true, Timestamp::now()) {
                Some(id) => self.claim_within(change, id),
                None => self.refuse_none_ready(),
            }
        })
    }

    fn refuse_none_ready<T>(&self) -> Result<T> {
        refuse!("no task is ready for {}", self.team.caller; "see `paneteam task list` for what is blocked or taken")
    }

    /// Completes a task of `owner` that has nothing to gate or to land.
    pub(in crate::team) fn complete_at_once(
        &self,
        owner: &MemberName,
        id: TaskId,
        result: Option<&str>,
    ) -> Result<Task> {
        self.update(id, TaskAction::Completed, |change, task| {
            self.tell_owner_to_stop(change, task, "has been completed by the user");
            self.finish(change, task, owner, result)
        })
    }

    fn finish(
        &self,
        change: &mut Change<'_>,
        task: &mut Task,
        by: &MemberName,
        result: Option<&str>,
    ) -> Result<()> {
        let unfinished = unfinished(&assignment(change, task.clone())?);
        task.complete(by, &unfinished, result.map(str::to_owned))?;
        self.report(change, task);
        self.keep_follow_up(change, task, by)
    }

    /// Gives `member` the first chance at a task that its `completed` one unblocks. Anyone else
    /// would have to read the same files again.
    pub(in crate::team) fn keep_follow_up(
        &self,
        change: &mut Change<'_>,
        completed: &Task,
        member: &MemberName,
    ) -> Result<()> {
        let spec = self.team.spec();
        if !spec.find(member).is_some_and(|it| it.agent.is_ai() && spec.self_claims(it)) {
            return Ok(());
        }
        for &id in &completed.blocks {
            let is_free = |it: &Task| {
                it.stage() == Stage::Pending && it.owner().is_none() && it.meta().delay.is_none()
            };
            if let Some(next) = change.task(id)?.filter(is_free)
                && unfinished(&assignment(change, next)?).iter().all(|&it| it == completed.id)
            {
                let (member, until) = (member.clone(), Timestamp::now() + OfferDelay::KEPT);
                let delay = Some(OfferDelay::KeptFor { member, until });
                return self.update_metadata(change, id, |it| it.meta_mut().delay = delay);
            }
        }
        Ok(())
    }

    pub fn fail(&self, id: TaskId, reason: &str) -> Result<Task> {
        limits::check_size("the reason", reason.len())?;
        self.update(id, TaskAction::Failed, |change, task| {
            task.check_authority(&self.team.caller, self.team.directs())?;
            self.tell_owner_to_stop(change, task, "has been marked as failed");
            task.fail(reason.to_owned())?;
            self.report(change, task);
            Ok(())
        })
    }

    pub fn release(&self, id: TaskId) -> Result<Task> {
        self.update(id, TaskAction::Released, |change, task| {
            task.check_authority(&self.team.caller, self.team.directs())?;
            self.tell_owner_to_stop(change, task, "has been released");
            task.release()?;
            self.report(change, task);
            Ok(())
        })
    }

    pub fn retry(&self, id: TaskId) -> Result<Task> {
        self.update(id, TaskAction::Retried, |_, task| Ok(task.retry()?))
    }

    pub fn assign(&self, id: TaskId, owner: &str) -> Result<Task> {
        let owner = self.team.spec().resolve(owner)?;
        self.update(id, TaskAction::Assigned, |change, task| {
            task.check_authority(&self.team.caller, self.team.directs())?;
            if !task.is_owned_by(&owner) {
                self.tell_owner_to_stop(change, task, &format!("is now {owner}'s"));
            }
            Ok(task.assign(&owner)?)
        })
    }

    pub(in crate::team) fn claim_within(
        &self,
        change: &mut Change<'_>,
        id: TaskId,
    ) -> Result<Assignment> {
        let task = existing(change, id)?;
        let mut claimed = assignment(change, task.clone())?;
        let unfinished = unfinished(&claimed);
        claimed.task.claim(&self.team.caller, &unfinished)?;
        if claimed.task != task {
            change.put(TaskAction::Claimed, &self.team.caller, &mut claimed.task);
        }
        Ok(claimed)
    }

    /// Tells a member that the task that it is working on is being taken from it.
    pub(in crate::team) fn tell_owner_to_stop(
        &self,
        change: &mut Change<'_>,
        task: &Task,
        what_happened: &str,
    ) {
        let worker = self.team.spec().members.iter().find(|member| task.is_owned_by(&member.name));
        let is_unaware = |name: &MemberName| {
            task.status == TaskStatus::InProgress
                && task.review().is_none()
                && *name != self.team.caller
        };
        if let Some(worker) = worker.filter(|worker| is_unaware(&worker.name)) {
            change.queue(notices::task_withdrawn(&worker.name, task, what_happened), None);
        }
    }

    /// Saves the work of a task that has left its member. If that fails, the work stays in its
    /// worktree, and is saved before the next task starts there.
    pub(super) fn with_work_saved(&self, task: Task) -> Task {
        if self.team.record().repo.is_none() {
            return task;
        }
        self.team.worktrees().save_withdrawn_work(task.id).or_log("save a task's work");
        self.get(task.id).map_or(task, |found| found.task)
    }

    fn update(
        &self,
        id: TaskId,
        action: TaskAction,
        apply: impl Fn(&mut Change<'_>, &mut Task) -> Result<()>,
    ) -> Result<Task> {
        self.team.worktrees().carry_over_once().or_log("take over the branches of format 1");
        let updated = self.team.store.change(|change| {
            let mut task = existing(change, id)?;
            apply(change, &mut task)?;
            change.put(action, &self.team.caller, &mut task);
            Ok(task)
        })?;
        Ok(self.with_work_saved(updated))
    }

    /// Tells the lead how a task ended. In a turn, that waits for the turn's answer, so that the
    /// lead is woken once.
    pub(in crate::team) fn report(&self, change: &mut Change<'_>, task: &mut Task) {
        if self.team.caller == *self.team.spec().lead() {
            return;
        }
        if self.team.is_in_turn() {
            task.meta_mut().report_due = Some(self.team.caller.clone());
        } else {
            self.tell_superior(change, std::slice::from_ref(task), None, false);
        }
    }

    /// Sends one notice of how these tasks ended and what the caller has said, unless it is empty.
    /// It may wait for the lead's next turn, unless it `is_urgent` or leaves something to decide.
    pub(in crate::team) fn tell_superior(
        &self,
        change: &mut Change<'_>,
        ended: &[Task],
        words: Option<&str>,
        is_urgent: bool,
    ) -> Option<MessageId> {
        let (spec, caller) = (self.team.spec(), &self.team.caller);
        let (superior, mut notice) = (spec.superior(caller), notices::report(ended, words));
        // An agent knows where the work is from its briefing, or from the reply to its own spawn.
        let spawner = spec.find(caller).and_then(|member| member.spawned_by.as_ref());
        let knows_place = spec.find(&superior).is_some_and(|it| it.agent.is_ai())
            && spawner.is_none_or(|by| *by == superior);
        if !knows_place
            && ended.iter().any(Task::is_completed)
            && self.team.own_worktree().is_some()
        {
            notice.extend(
                self.team.team_work_hint(&superior).map(|pointer| format!("\n\n{pointer}")),
            );
        }
        let can_wait = ended
            .iter()
            .all(|task| (task.is_completed() || task.is_put_back()) && !task.meta().wakes_lead)
            && !is_urgent
            && words.and_then(closing_question).is_none()
            && spec.find(caller).is_some_and(|member| !member.once);
        let kind = match caller.is_user() {
            true => Some(MessageKind::EndedByUser),
            false => can_wait.then_some(MessageKind::Results),
        };
        let message = Message { kind, ..Message::new(self.team.caller.clone(), &superior, notice) };
        (!message.text.is_empty()).then(|| change.queue(message, None))
    }
}
