//! Compares spending with a limit in tokens, in money, or in both.

use super::{AgentKind, Dollars, MemberName, Refusal, Spending, refuse};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Budget {
    pub tokens: Option<u64>,
    pub cost: Option<Dollars>,
}

/// The limit that has been reached.
pub struct Overspent {
    /// This is the start of its key in the team file: `token` or `cost`.
    kind: &'static str,
    amounts: String,
}

impl Budget {
    pub fn is_set(self) -> bool {
        self != Self::default()
    }

    pub fn overspent(self, spent: Spending) -> Option<Overspent> {
        fn reached<T: Ord + std::fmt::Display>(
            kind: &'static str,
            used: Option<T>,
            limit: Option<T>,
        ) -> Option<Overspent> {
            let (used, limit) = used.zip(limit).filter(|(used, limit)| used >= limit)?;
            Some(Overspent { kind, amounts: format!("{used} of {limit}") })
        }
        reached("token", Some(spent.tokens), self.tokens)
            .or_else(|| reached("cost", spent.cost, self.cost))
    }

    /// Returns the limit that allows this budget divided by `parts`, on top of `spent`.
    pub fn part_after(self, parts: u64, spent: Spending) -> Self {
        let after = |used: u64, limit: u64| used.saturating_add(limit.div_ceil(parts));
        Self {
            tokens: self.tokens.map(|it| after(spent.tokens, it)),
            cost: self.cost.map(|it| Dollars(after(spent.cost.unwrap_or_default().0, it.0))),
        }
    }

    /// Refuses a member that could spend without limit although there is a budget.
    pub fn check_covers(self, member: &MemberName, agent: AgentKind) -> Result<(), Refusal> {
        if agent.hides_its_cost() && self.cost.is_some() && self.tokens.is_none() {
            refuse!(
                "`cost_budget` cannot cover {member}, since {} reports no money", agent.name();
                "add a `token_budget`, which covers every agent, or choose another agent for {member}"
            );
        }
        Ok(())
    }
}

impl Overspent {
    pub fn reason(&self) -> String {
        format!("the team's {} budget is spent", self.kind)
    }

    pub fn state(&self) -> String {
        format!("{}: {}", self.reason(), self.amounts)
    }

    pub fn hint(&self) -> String {
        let kind = self.kind;
        format!("raise {kind}_budget in the team file, and run `paneteam up` and `paneteam resume`")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn either_limit_spends_the_budget_and_an_unknown_cost_does_not() {
        let budget = Budget { tokens: Some(100), cost: Some(2.0.into()) };
        let spent = |tokens, cost: Option<f64>| Spending {
            tokens,
            cost: cost.map(Dollars::from),
            ..Spending::default()
        };
        let state = |budget: Budget, spent| budget.overspent(spent).map(|it| it.state());
        assert_eq!(state(budget, spent(99, None)), None);
        assert!(
            state(budget, spent(100, None)).unwrap().ends_with("token budget is spent: 100 of 100")
        );
        assert!(
            state(budget, spent(1, Some(2.0)))
                .unwrap()
                .ends_with("cost budget is spent: $2.00 of $2.00")
        );
        let more = budget.part_after(10, spent(1, Some(2.0)));
        assert_eq!(more, Budget { tokens: Some(11), cost: Some(2.2.into()) });
    }
}
