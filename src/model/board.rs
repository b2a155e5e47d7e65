//! The task list without its texts: enough to decide who works on what next.
//!
//! The board is built from the journal's events. Its size depends only on the number of open tasks.

mod cards;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use rangemap::RangeInclusiveSet;
use serde::{Deserialize, Serialize};

use self::cards::{Card, Cards, Stage};
use super::{Event, MemberName, OfferDelay, Review, Task, TaskId};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Board {
    open: Cards,
    completed: RangeInclusiveSet<u64>,
    reports_due: BTreeMap<TaskId, MemberName>,
    /// The failed tasks that the user has dropped or failed themselves.
    failed_by_user: BTreeSet<TaskId>,
}

/// `pending`, `in_progress` and `completed` add up to `total`. `pending` includes blocked and
/// failed tasks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Counts {
    pub total: usize,
    pub pending: usize,
    pub in_progress: usize,
    pub completed: usize,
    pub blocked: usize,
    pub failed: usize,
}

impl Board {
    pub fn apply(&mut self, event: &Event) {
        match event {
            Event::Task { task, by, .. } => {
                let had_failed =
                    self.open.all().get(&task.id).is_some_and(|it| it.stage == Stage::Failed);
                if task.failure().is_none() {
                    self.failed_by_user.remove(&task.id);
                } else if by.is_user() && !had_failed {
                    self.failed_by_user.insert(task.id);
                }
                self.put(task)
            }
            Event::TaskRemoved { id, .. } => self.remove(*id),
            _ => {}
        }
    }

    pub fn put(&mut self, task: &Task) {
        self.completed.remove(task.id.0..=task.id.0);
        self.reports_due.remove(&task.id);
        let meta = task.meta();
        self.reports_due.extend(meta.report_due.clone().map(|member| (task.id, member)));
        let stage = match task.stage() {
            super::Stage::Completed => {
                self.completed.insert(task.id.0..=task.id.0);
                return self.open.remove(task.id);
            }
            super::Stage::InProgress => match task.submission() {
                Some(submission) if submission.error.is_some() => Stage::Stalled,
                Some(_) => Stage::Submitted,
                None => Stage::InProgress,
            },
            super::Stage::Failed => Stage::Failed,
            super::Stage::Pending => Stage::Pending,
        };
        let card = Card {
            // A task whose owner is not a valid member name still counts as owned.
            owner: task.owner().map(|owner| owner.parse().unwrap_or_else(|_| MemberName::system())),
            stage,
            blocked_by: task.blocked_by.as_slice().into(),
            released_by: meta.released_by.as_slice().into(),
            delay: meta.delay.clone(),
            priority: meta.priority,
            review: task.review().cloned().map(Box::new),
        };
        self.open.insert(task.id, card);
    }

    pub fn remove(&mut self, id: TaskId) {
        self.failed_by_user.remove(&id);
        self.open.remove(id);
        self.completed.remove(id.0..=id.0);
        self.reports_due.remove(&id);
    }

    /// Returns every task: the open ones, and then the completed ones, newest first.
    pub fn all(&self) -> impl Iterator<Item = TaskId> {
        let completed = self.completed.iter().rev().flat_map(|ids| ids.clone().rev());
        self.open.all().keys().copied().chain(completed.map(TaskId))
    }

    /// Returns the open tasks that `member` owns, started or not.
    pub fn owned_by(&self, member: &MemberName) -> Vec<TaskId> {
        self.member_ids(|card| card.owner.as_ref() == Some(member)).collect()
    }

    /// Returns the task that `member` is working on.
    pub fn task_of(&self, member: &MemberName) -> Option<TaskId> {
        self.member_ids(|card| card.is_in_progress_for(member)).next()
    }

    pub fn is_working_on(&self, member: &MemberName, id: TaskId) -> bool {
        self.open.all().get(&id).is_some_and(|card| card.is_in_progress_for(member))
    }

    /// Returns the tasks that wait for a verdict.
    pub fn in_review(&self) -> impl Iterator<Item = (TaskId, &Review)> {
        self.reviews().filter(|(_, review)| review.accepted.is_none())
    }

    /// Returns the review that `member` has been given, or else the next that waits for it.
    pub fn review_for(&self, member: &MemberName) -> Option<(TaskId, &Review)> {
        let own = self.in_review().filter(|(_, review)| review.reviewer == *member);
        own.min_by_key(|(_, review)| !review.is_handed_over)
    }

    /// Returns the accepted task that lands next, with its owner.
    pub fn first_accepted(&self) -> Option<(TaskId, &MemberName)> {
        let (_, id) =
            self.reviews().filter_map(|(id, review)| Some((review.accepted?, id))).min()?;
        Some((id, self.open.all()[&id].owner.as_ref()?))
    }

    /// Returns the tasks that are in review, or have been accepted and have yet to land.
    pub fn reviews(&self) -> impl Iterator<Item = (TaskId, &Review)> {
        self.open.naming_a_member().filter_map(|(id, card)| Some((*id, card.review.as_deref()?)))
    }

    /// Returns the tasks that are being gated or landed for the member that has completed them.
    pub fn submitted(&self) -> impl Iterator<Item = (TaskId, &MemberName)> {
        self.with_owner(|card| {
            matches!(card.stage, Stage::Submitted | Stage::Stalled) && card.review.is_none()
        })
    }

    /// Returns the submitted tasks that an error keeps from landing.
    pub fn stalled(&self) -> impl Iterator<Item = (TaskId, &MemberName)> {
        self.with_owner(|card| card.stage == Stage::Stalled)
    }

    /// Failed tasks are pending too.
    pub fn is_pending(&self, id: TaskId) -> bool {
        self.open.all().get(&id).is_some_and(|card| !card.is_in_progress())
    }

    pub fn is_submitted(&self, id: TaskId) -> bool {
        self.submitted().any(|(submitted, _)| submitted == id)
    }

    pub fn has_submitted(&self, member: &MemberName) -> bool {
        self.submitted().any(|(_, owner)| owner == member)
    }

    /// Returns the unblocked tasks that `member` could take, each with its delay if it has one. They
    /// are in the order of handing out, in which its own come before others of the same priority.
    pub fn ready_for<'a>(
        &'a self,
        member: &'a MemberName,
        unowned_too: bool,
    ) -> impl Iterator<Item = (TaskId, Option<&'a OfferDelay>)> {
        let is_ready =
            |(_, card): &(_, &Card)| card.stage == Stage::Pending && !self.is_blocked(card);
        let own =
            self.open.naming_a_member().filter(|(_, card)| card.owner.as_ref() == Some(member));
        let mut own = Vec::from_iter(own.filter(is_ready));
        own.sort_by_key(|(id, card)| Reverse((card.priority, self.open.chain_length(**id))));
        let unowned = unowned_too.then(|| self.open.in_order()).into_iter().flatten();
        let unowned =
            unowned.filter(|(_, card)| card.owner.is_none() && !card.released_by.contains(member));
        let (mut own, mut unowned) =
            (own.into_iter().peekable(), unowned.filter(is_ready).peekable());
        std::iter::from_fn(move || {
            let first = own.peek().map(|(_, card)| card.priority);
            let (id, card) =
                unowned.next_if(|(_, card)| Some(card.priority) > first).or_else(|| own.next())?;
            Some((*id, card.delay.as_ref()))
        })
    }

    /// Returns the task to give to `member` at the time `now`.
    pub fn next_for(
        &self,
        member: &MemberName,
        unowned_too: bool,
        now: Timestamp,
    ) -> Option<TaskId> {
        let is_due =
            |delay: Option<&OfferDelay>| delay.is_none_or(|it| it.lets_through(member, now));
        self.ready_for(member, unowned_too).find(|(_, delay)| is_due(*delay)).map(|(id, _)| id)
    }

    /// Returns when the next timed delay ends.
    pub fn next_offer(&self, now: Timestamp) -> Option<Timestamp> {
        self.open.next_offer(now)
    }

    /// Returns the tasks that are not offered until `member`'s turn ends.
    pub fn delayed_by(&self, member: &MemberName) -> Vec<TaskId> {
        self.member_ids(
            |card| matches!(&card.delay, Some(OfferDelay::TurnOf(creator)) if creator == member),
        )
        .collect()
    }

    /// Returns the tasks that `member` has completed or failed, and not yet reported to the lead.
    pub fn reports_due(&self, member: &MemberName) -> Vec<TaskId> {
        self.reports_due.iter().filter(|(_, by)| *by == member).map(|(id, _)| *id).collect()
    }

    pub fn has_open_tasks(&self) -> bool {
        !self.open.all().is_empty()
    }

    pub fn failed(&self) -> Vec<TaskId> {
        self.ids(|card| card.stage == Stage::Failed).collect()
    }

    /// Returns the tasks that some open task waits for.
    pub fn awaited(&self) -> BTreeSet<TaskId> {
        let waiting = self.open.all().values().filter(|card| card.stage == Stage::Pending);
        waiting.flat_map(|card| &card.blocked_by).copied().collect()
    }

    pub fn is_failed_by_user(&self, id: TaskId) -> bool {
        self.failed_by_user.contains(&id)
    }

    /// Returns the `blockers` that are still open.
    pub fn open_among(&self, blockers: &[TaskId]) -> impl Iterator<Item = TaskId> {
        blockers.iter().copied().filter(|id| self.open.all().contains_key(id))
    }

    pub fn counts(&self) -> Counts {
        let in_progress = self.ids(Card::is_in_progress).count();
        let completed = self.completed.iter().map(|ids| ids.clone().count()).sum();
        Counts {
            total: self.open.all().len() + completed,
            pending: self.open.all().len() - in_progress,
            in_progress,
            completed,
            blocked: self.ids(|card| card.stage == Stage::Pending && self.is_blocked(card)).count(),
            failed: self.failed().len(),
        }
    }

    fn with_owner(&self, wanted: fn(&Card) -> bool) -> impl Iterator<Item = (TaskId, &MemberName)> {
        let cards = self.open.naming_a_member().filter(move |(_, card)| wanted(card));
        cards.filter_map(|(id, card)| Some((*id, card.owner.as_ref()?)))
    }

    fn is_blocked(&self, card: &Card) -> bool {
        self.open_among(&card.blocked_by).next().is_some()
    }

    fn ids(&self, wanted: impl Fn(&Card) -> bool) -> impl Iterator<Item = TaskId> {
        self.open.all().iter().filter(move |(_, card)| wanted(card)).map(|(id, _)| *id)
    }

    /// Like [`Self::ids`], but searches only [`Cards::naming_a_member`].
    fn member_ids(&self, wanted: impl Fn(&Card) -> bool) -> impl Iterator<Item = TaskId> {
        self.open.naming_a_member().filter(move |(_, card)| wanted(card)).map(|(id, _)| *id)
    }
}

impl std::fmt::Display for Counts {
    /// Writes, for example, "2 of 6 completed, 1 in progress, 3 blocked".
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.total == 0 {
            return f.write_str("none");
        }
        write!(f, "{} of {} completed", self.completed, self.total)?;
        let ready = self.pending - self.blocked - self.failed;
        let others = [
            (self.in_progress, "in progress"),
            (ready, "ready"),
            (self.blocked, "blocked"),
            (self.failed, "failed"),
        ];
        others
            .into_iter()
            .filter(|(number, _)| *number > 0)
            .try_for_each(|(number, what)| write!(f, ", {number} {what}"))
    }
}

#[test]
fn a_failure_is_the_users_own_only_if_they_caused_it_and_until_a_retry() {
    let mut board = Board::default();
    let mut is_users_after = |by: MemberName, failure: Option<&str>| {
        let mut task = Task::new(TaskId(1), "a".into());
        task.meta_mut().failure = failure.map(str::to_owned);
        board.apply(&Event::Task { action: super::TaskAction::Noted, by, task: Box::new(task) });
        board.is_failed_by_user(TaskId(1))
    };
    let (user, other) = (MemberName::user, MemberName::system);
    assert!(is_users_after(user(), Some("dropped")) && is_users_after(other(), Some("dropped")));
    assert!(!is_users_after(user(), None));
    assert!(!is_users_after(other(), Some("no disk")) && !is_users_after(user(), Some("no disk")));
}
