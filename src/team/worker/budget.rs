//! Recording what a member has used, and pausing every agent once the team's budget is spent.

use anyhow::Result;

use super::Worker;
use crate::model::{Event, MemberName, MemberSpec, Spending, Status, TaskId};
use crate::store::Change;
use crate::team::Team;
use crate::team::mail::notices;

impl Worker {
    pub fn has_budget(&self) -> bool {
        self.team.spec().rules.budget().is_set()
    }

    /// Returns whether the next task depends on figures that an agent may report late.
    pub fn awaits_cost(&self) -> bool {
        let rules = &self.team.spec().rules;
        rules.cost_budget.is_some() || rules.plan_limit.is_some()
    }

    /// Returns each task's part of what the journal lacks. It is recorded between turns.
    pub(super) fn spending_to_record(
        &mut self,
        task: Option<TaskId>,
        status: &Status,
    ) -> Result<Vec<(Option<TaskId>, Spending)>> {
        self.task_spending.note(task, status.spent);
        if status.mid_turn || status.spent.since(self.history().spent).is_nothing() {
            return Ok(Vec::new());
        }
        // The summary may lack this runner's own last record.
        self.catch_up()?;
        Ok(self.task_spending.parts(task, self.history().spent))
    }

    /// Returns whether the budget is spent, now that the member has used `spent` in all.
    pub fn check_budget(&mut self, spent: Spending) -> Result<bool> {
        if !self.has_budget() {
            return Ok(false);
        }
        if !spent.since(self.published.spent).is_nothing() {
            // Every runner adds up the published counts.
            let status = Status { spent, ..self.published.clone() };
            self.change(|team, _, _, change| change.publish(&team.caller, &status))?;
        }
        let is_spent = self.team.status().overspent(&self.summary).is_some();
        let is_free =
            |it: &MemberSpec| it.agent.is_ai() && self.summary.member(&it.name).paused.is_none();
        if is_spent && self.team.spec().members.iter().any(is_free) {
            self.pause_agents()?;
        }
        Ok(is_spent)
    }

    /// Leaves mail for a member whose turn the budget has stopped, which it gets once it is resumed.
    pub fn tell_of_budget_stop(&mut self) -> Result<()> {
        self.send_warning(notices::BUDGET_STOP.to_owned())
    }

    fn pause_agents(&mut self) -> Result<()> {
        let has_paused = self.change(|team, summary, _, change| {
            let agents =
                team.spec().members.iter().filter(|it| it.agent.is_ai()).map(|it| it.name.clone());
            let free: Vec<_> = agents.filter(|it| summary.member(it).paused.is_none()).collect();
            let Some(spent) = team.status().overspent(summary).filter(|_| !free.is_empty()) else {
                return Ok(false);
            };
            for member in free {
                change.record(Event::Pause { member, reason: spent.reason() });
            }
            let (state, hint) = (spent.state(), spent.hint());
            let notice = format!("Every agent is paused, since {state}. To go on, {hint}.");
            change.post(&MemberName::system(), &MemberName::user(), notice);
            Ok(true)
        })?;
        // A member that was paused already may still be in a turn.
        if has_paused {
            self.team.names().for_each(|member| self.store().wake(member));
        }
        self.catch_up()
    }
}

pub(super) fn record_spending(
    team: &Team,
    change: &mut Change<'_>,
    parts: &[(Option<TaskId>, Spending)],
    context: Option<u8>,
) -> Result<()> {
    for &(task, part) in parts {
        let (member, Spending { tokens: used, usage, cost }) = (team.caller.clone(), part);
        change.record(Event::Tokens { member, used, usage, cost, context, task });
        let Some(id) = task else { continue };
        team.tasks().update_metadata(change, id, |task| {
            let meta = task.meta_mut();
            *meta.tokens.get_or_insert(0) += used;
            meta.cost = (Spending { cost: meta.cost, ..Spending::default() } + part).cost;
        })?;
    }
    Ok(())
}
