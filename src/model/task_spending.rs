//! Divides a member's spending among its tasks.
//!
//! Tokens belong to the task of the turn that used them. Money may be reported later, when the next
//! task has begun, so it goes to the tasks whose tokens have had no price yet.

use super::{Dollars, Spending, TaskId};

#[derive(Debug, Default)]
pub struct TaskSpending {
    /// The member's total when it was last noted.
    total: Spending,
    /// The tokens that have been used since money was last reported.
    unpriced: Vec<(Option<TaskId>, Spending)>,
    /// What the journal does not have yet.
    unrecorded: Vec<(Option<TaskId>, Spending)>,
}

impl TaskSpending {
    pub fn starting_at(total: Spending) -> Self {
        Self { total, ..Self::default() }
    }

    /// Notes the member's `total`, during or after a turn on `task`.
    pub fn note(&mut self, task: Option<TaskId>, total: Spending) {
        let added = total.since(self.total);
        self.total = self.total.max(total);
        if added.tokens > 0 {
            add(&mut self.unpriced, task, Spending { cost: None, ..added });
            add(&mut self.unrecorded, task, Spending { cost: None, ..added });
        }
        let Some(Dollars(mut left)) = added.cost else { return };
        if self.unpriced.is_empty() {
            return add(&mut self.unrecorded, task, Spending::of_cost(Dollars(left)));
        }
        let mut tokens: u128 = self.unpriced.iter().map(|(_, it)| u128::from(it.tokens)).sum();
        for (task, used) in self.unpriced.drain(..) {
            let share = (u128::from(left) * u128::from(used.tokens) / tokens) as u64;
            (left, tokens) = (left - share, tokens - u128::from(used.tokens));
            add(&mut self.unrecorded, task, Spending::of_cost(Dollars(share)));
        }
    }

    /// Returns each task's part of all that is beyond `recorded`. What an earlier runner has left
    /// unrecorded goes to `task`.
    pub fn parts(
        &self,
        task: Option<TaskId>,
        recorded: Spending,
    ) -> Vec<(Option<TaskId>, Spending)> {
        let (mut left, mut parts) = (self.total.since(recorded), Vec::new());
        for &(task, part) in &self.unrecorded {
            let part = part.since(part.since(left));
            left = left.since(part);
            add(&mut parts, task, part);
        }
        add(&mut parts, task, left);
        parts
    }

    pub fn note_recorded(&mut self) {
        self.unrecorded.clear();
    }
}

fn add(parts: &mut Vec<(Option<TaskId>, Spending)>, task: Option<TaskId>, amount: Spending) {
    match parts.iter_mut().find(|(known, _)| *known == task) {
        _ if amount.is_nothing() => {}
        Some((_, part)) => *part += amount,
        None => parts.push((task, amount)),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::properties::seeded;

    proptest! {
        #![proptest_config(seeded())]

        /// Each step is a task's tokens, at 3 a token, and says whether the money so far is reported
        /// before them and whether the journal is written after them.
        #[test]
        fn however_late_money_comes_each_task_gets_its_own(
            steps in prop::collection::vec((1..1000u64, any::<[bool; 2]>()), 1..10),
        ) {
            let (mut shares, mut total) = (TaskSpending::default(), Spending::default());
            let mut journal = vec![Spending::default(); steps.len()];
            for (id, &(tokens, [is_priced, is_recorded])) in (0..).zip(steps.iter().chain(&[(0, [true; 2])])) {
                let task = Some(TaskId(id));
                if is_priced {
                    total.cost = Some(Dollars(3 * total.tokens));
                    shares.note(task, total);
                }
                total.tokens += tokens;
                shares.note(task, total);
                if is_recorded {
                    for (task, part) in shares.parts(task, journal.iter().copied().sum()) {
                        journal[task.unwrap().0 as usize] += part;
                    }
                    shares.note_recorded();
                }
            }
            for (spent, (tokens, _)) in journal.into_iter().zip(steps) {
                prop_assert_eq!((spent.tokens, spent.cost), (tokens, Some(Dollars(3 * tokens))));
            }
        }
    }
}
