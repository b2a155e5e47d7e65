//! Decides whether the user is called when the team has come to rest with work left.
//!
//! A failed task calls nobody at once, since the lead may retry or reassign it. The user is called
//! for it once nothing more will happen, unless they have heard of it in another alert.

use std::collections::{BTreeMap, BTreeSet};

use super::{Alert, Event, MemberName, Need, Outcome, State, TaskAction, TaskId, text};

#[derive(Debug, Default)]
pub struct RestAlerts {
    /// The failed tasks that the user has not heard of, each with a line on why it failed.
    failures: BTreeMap<TaskId, String>,
    /// A member has changed a task since the user last did so, interrupted a turn or was called.
    has_moved: bool,
    busy: BTreeSet<MemberName>,
}

impl RestAlerts {
    /// Follows the events of one change.
    pub fn apply(&mut self, events: &[Event]) {
        let calls_user = events.iter().any(calls_user);
        for event in events {
            match event {
                Event::Task { action, by, task } => {
                    let is_unheard = !by.is_user() && !calls_user;
                    self.has_moved =
                        if *action == TaskAction::Noted { self.has_moved } else { is_unheard };
                    match (task.failure(), action) {
                        (None, _) => drop(self.failures.remove(&task.id)),
                        // A second release fails a task too.
                        (Some(reason), TaskAction::Failed | TaskAction::Released) if is_unheard => {
                            let reason = text::line(reason, 200);
                            let line = format!("{} has failed: {reason}", task.title());
                            self.failures.insert(task.id, line);
                        }
                        (Some(_), _) => {}
                    }
                }
                Event::TaskRemoved { id, .. } => drop(self.failures.remove(id)),
                Event::State { member, state: State::Working | State::Starting, .. } => {
                    self.busy.insert(member.clone());
                }
                Event::State { member, .. } => drop(self.busy.remove(member)),
                Event::Up { members } => self.busy.retain(|it| !members.contains(it)),
                Event::Interrupt { .. } => self.has_moved = false,
                Event::Down => self.busy.clear(),
                Event::Mail { message, .. } if message.to.is_user() => self.hear(&message.text),
                Event::Question { text, calls: true, .. } => self.hear(text),
                _ => {}
            }
        }
        self.has_moved &= !calls_user;
    }

    /// Returns whether the user may have to be called for an event that has been applied.
    pub fn is_pending(&self) -> bool {
        self.has_moved || !self.failures.is_empty()
    }

    /// Returns whether it is worth working out the team's outcome now.
    pub fn may_be_due(&self) -> bool {
        self.is_pending() && self.busy.is_empty()
    }

    /// Returns the alert for a team that has come to rest in this way, and does not return it again.
    pub fn at_rest(&mut self, outcome: &Outcome) -> Option<Alert> {
        if !matches!(outcome, Outcome::Failed(_) | Outcome::Stuck | Outcome::Completed) {
            return None;
        }
        let (failures, has_moved) =
            (std::mem::take(&mut self.failures), std::mem::take(&mut self.has_moved));
        let (kind, why) = match (outcome, failures.values().next()) {
            (Outcome::Failed(_), Some(first)) if failures.len() == 1 => {
                (Need::Failure, first.clone())
            }
            (Outcome::Failed(_), Some(first)) => {
                (Need::Failure, format!("{} tasks have failed; {first}", failures.len()))
            }
            (Outcome::Stuck, _) if has_moved => {
                (Need::Stuck, "work is left that no member is doing or will take".to_owned())
            }
            _ => return None,
        };
        Some(Alert { kind, member: None, text: format!("the team has come to rest, and {why}") })
    }

    /// Forgets each failure that `text` names as "task N", since the user is called with that text.
    fn hear(&mut self, text: &str) {
        let words = || text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty());
        for (word, next) in words().zip(words().skip(1)) {
            if let (true, Ok(id)) = (word.eq_ignore_ascii_case("task"), next.parse()) {
                self.failures.remove(&id);
            }
        }
    }
}

fn calls_user(event: &Event) -> bool {
    match event {
        Event::Mail { message, .. } => message.to.is_user(),
        Event::State { state, .. } => *state == State::Failed,
        Event::Question { calls, .. } => *calls,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::properties::seeded;
    use crate::model::{Message, Task};

    fn task(id: u64, action: TaskAction, by: &str) -> Event {
        let mut task = Task::new(TaskId(id), "Work".into());
        task.meta_mut().failure = (action == TaskAction::Failed).then(|| "no disk".into());
        Event::Task { action, by: by.parse().unwrap(), task: task.into() }
    }

    fn mail(text: &str) -> Event {
        let message = Message::new(MemberName::system(), &MemberName::user(), text.into());
        Event::Mail { message, file: None }
    }

    fn alert(changes: &[&[Event]], outcome: &Outcome) -> Option<String> {
        let mut alerts = RestAlerts::default();
        changes.iter().for_each(|events| alerts.apply(events));
        let alert = alerts.at_rest(outcome);
        assert_eq!(alerts.at_rest(outcome), None);
        alert.map(|it| it.text)
    }

    #[test]
    fn a_failure_calls_unless_the_user_has_caused_it_or_heard_of_it() {
        let (failed, rest) = (|by| task(1, TaskAction::Failed, by), Outcome::Failed(vec![]));
        let text = "the team has come to rest, and task 1 (Work) has failed: no disk";
        assert_eq!(alert(&[&[failed("w")]], &rest).as_deref(), Some(text));
        assert_eq!(alert(&[&[failed("w")], &[mail("task 12")]], &rest).as_deref(), Some(text));
        assert_eq!(alert(&[&[failed("user")]], &rest), None);
        assert_eq!(alert(&[&[mail("w is in a loop"), failed("w")]], &rest), None);
        assert_eq!(alert(&[&[failed("w")], &[mail("Task #1 is set aside")]], &rest), None);
    }

    #[test]
    fn work_that_nobody_takes_calls_if_a_member_has_left_it() {
        let added = |by| task(1, TaskAction::Added, by);
        assert!(alert(&[&[added("lead")]], &Outcome::Stuck).is_some());
        assert_eq!(alert(&[&[added("user")]], &Outcome::Stuck), None);
        assert_eq!(alert(&[&[added("lead")], &[mail("I need a key")]], &Outcome::Stuck), None);
        assert_eq!(alert(&[&[added("lead")]], &Outcome::Completed), None);
    }

    #[test]
    fn work_that_the_user_has_interrupted_calls_only_if_a_member_has_moved_since() {
        let claimed = [task(1, TaskAction::Claimed, "w")];
        let interrupt = [Event::Interrupt { member: "w".parse().unwrap(), turn_began: None }];
        assert_eq!(alert(&[&claimed, &interrupt], &Outcome::Stuck), None);
        assert!(alert(&[&interrupt, &claimed], &Outcome::Stuck).is_some());
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn each_failure_that_stands_at_a_rest_calls_exactly_once(
            steps in prop::collection::vec((0..3, 1..4u64), 0..30),
        ) {
            let (mut alerts, mut unheard) = (RestAlerts::default(), BTreeSet::new());
            for (step, id) in steps {
                match step {
                    0 => {
                        alerts.apply(&[task(id, TaskAction::Failed, "w")]);
                        unheard.insert(id);
                    }
                    1 => {
                        alerts.apply(&[task(id, TaskAction::Retried, "lead")]);
                        unheard.remove(&id);
                    }
                    _ => {
                        let alert = alerts.at_rest(&Outcome::Failed(Vec::new()));
                        prop_assert_eq!(alert.is_some(), !std::mem::take(&mut unheard).is_empty());
                    }
                }
            }
        }
    }
}
