//! Compares the team's spending with its budget.

use anyhow::Result;

use super::StatusReader;
use crate::model::{MemberSpec, Overspent, Spending, refuse};
use crate::store::Summary;

impl StatusReader<'_> {
    /// Counts turns that are under way, and members that have left.
    fn spent(&self, summary: &Summary) -> Spending {
        let live = |name| self.team.store.last_status(name).unwrap_or_default().spent;
        summary.members().map(|(name, history)| history.spent.max(live(name))).sum()
    }

    pub(in crate::team) fn require_budget(&self, summary: &Summary) -> Result<()> {
        match self.overspent(summary) {
            Some(spent) => refuse!("{}", spent.state(); "the user can {}", spent.hint()),
            None => Ok(()),
        }
    }

    /// Refuses a new member if the budget is spent, or would not cover it.
    pub(in crate::team) fn require_budget_for(
        &self,
        new: &MemberSpec,
        summary: &Summary,
    ) -> Result<()> {
        self.team.spec().rules.budget().check_covers(&new.name, new.agent)?;
        self.require_budget(summary)
    }

    pub(in crate::team) fn overspent(&self, summary: &Summary) -> Option<Overspent> {
        let budget = Some(self.team.spec().rules.budget()).filter(|it| it.is_set())?;
        budget.overspent(self.spent(summary))
    }
}
