//! Tokens and money, as agents report them. An amount that nobody has reported is `None`, and is
//! never shown as zero.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign};

use serde::{Deserialize, Serialize};

use super::{MemberName, text};

const UNKNOWN: &str = "unknown";

/// An amount in billionths of a US dollar, so that sums are exact. JSON has it in dollars.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "f64", into = "f64")]
pub struct Dollars(pub u64);

impl From<f64> for Dollars {
    fn from(dollars: f64) -> Self {
        Self((dollars * 1e9).round() as u64)
    }
}

impl From<Dollars> for f64 {
    fn from(amount: Dollars) -> Self {
        amount.0 as f64 / 1e9
    }
}

impl fmt::Display for Dollars {
    /// An amount below a cent gets more digits, so that it does not look like nothing.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dollars = f64::from(*self);
        match self.0 {
            1..100_000 => write!(out, "<$0.0001"),
            100_000..10_000_000 => write!(out, "${dollars:.4}"),
            _ => write!(out, "${dollars:.2}"),
        }
    }
}

/// Tokens by kind. `input` is without the two kinds of cached input.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub input: Option<u64>,
    pub output: Option<u64>,
    pub cache_read: Option<u64>,
    pub cache_write: Option<u64>,
}

impl Usage {
    pub fn kinds(self) -> [Option<u64>; 4] {
        [self.input, self.output, self.cache_read, self.cache_write]
    }

    /// Names the kinds that are known, each formatted by `number`.
    pub fn words(self, number: fn(u64) -> String) -> String {
        let kinds = self.kinds().into_iter().zip(["in", "out", "cache read", "cache write"]);
        text::list(kinds.filter_map(|(count, name)| Some(format!("{} {name}", number(count?)))))
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spending {
    pub tokens: u64,
    pub usage: Usage,
    pub cost: Option<Dollars>,
}

impl Spending {
    pub fn of_usage(usage: Usage) -> Self {
        let tokens = usage.kinds().into_iter().flatten().fold(0, u64::saturating_add);
        Self { tokens, usage, cost: None }
    }

    pub fn of_cost(cost: Dollars) -> Self {
        Self { cost: Some(cost), ..Self::default() }
    }

    pub fn is_nothing(self) -> bool {
        self.tokens == 0 && self.cost.unwrap_or_default().0 == 0
    }

    /// Returns the greater of each amount.
    pub fn max(self, other: Self) -> Self {
        self.combine(other, Option::max)
    }

    /// Returns what has been added to `earlier`. A cost that has not grown is not known yet.
    pub fn since(self, earlier: Self) -> Self {
        let added = self.combine(earlier, |now, then| Some(now?.saturating_sub(then.unwrap_or(0))));
        Self { cost: added.cost.filter(|it| it.0 > 0), ..added }
    }

    /// Returns the cost, the four kinds of token and the context's fill, as cells of a table.
    pub fn cells(self, context: Option<u8>, number: fn(u64) -> String) -> [String; 6] {
        let [input, output, read, write] = self.usage.kinds().map(|it| it.map(number));
        let (cost, context) =
            (self.cost.map(|it| it.to_string()), context.map(|it| format!("{it}%")));
        [cost, input, output, read, write, context].map(|it| it.unwrap_or(UNKNOWN.into()))
    }

    /// Returns whether tokens have been used for which no money has been reported.
    pub fn lacks_cost(self) -> bool {
        self.tokens > 0 && self.cost.is_none()
    }

    fn combine(self, other: Self, each: fn(Option<u64>, Option<u64>) -> Option<u64>) -> Self {
        let (ours, theirs) = (self.usage.kinds(), other.usage.kinds());
        let [input, output, cache_read, cache_write] =
            std::array::from_fn(|at| each(ours[at], theirs[at]));
        Self {
            tokens: each(Some(self.tokens), Some(other.tokens)).unwrap_or(0),
            usage: Usage { input, output, cache_read, cache_write },
            cost: each(self.cost.map(|it| it.0), other.cost.map(|it| it.0)).map(Dollars),
        }
    }
}

impl Add for Spending {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine(other, |one, other| one.into_iter().chain(other).reduce(u64::saturating_add))
    }
}

impl AddAssign for Spending {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Spending {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::default(), Add::add)
    }
}

/// Words a team's cost, with its budget and the members that it leaves out.
pub fn describe_cost(
    cost: Option<Dollars>,
    budget: Option<Dollars>,
    omits: &[MemberName],
) -> String {
    let mut words = cost.map_or(UNKNOWN.into(), |it| it.to_string());
    words.extend(budget.map(|it| format!(" of {it}")));
    if cost.is_some() && !omits.is_empty() {
        words += &format!(", without {}", text::list(omits));
    }
    words
}

/// Returns a reported percentage as a whole number, unless it cannot be one.
pub fn percent(reported: f64) -> Option<u8> {
    (reported >= 0.0 && reported.is_finite()).then(|| reported.min(100.0).round() as u8)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::properties::seeded;

    #[test]
    fn what_nobody_has_reported_stays_unknown_and_a_small_cost_is_not_zero() {
        let used = Spending::of_usage(Usage { input: Some(5), ..Usage::default() });
        let cells = (used + used).since(used).cells(None, |it| it.to_string());
        assert_eq!(cells, [UNKNOWN, "5", UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN]);
        let shown = [0.000_01, 0.000_646, 12.5].map(|it| Dollars::from(it).to_string());
        assert_eq!(shown, ["<$0.0001", "$0.0006", "$12.50"]);
        let words = describe_cost(Some(1.0.into()), Some(2.0.into()), &["cy".parse().unwrap()]);
        assert_eq!(words, "$1.00 of $2.00, without cy");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn an_amount_comes_back_from_json_exactly(amount in 0..1_000_000_000_000_000u64) {
            let json = serde_json::to_string(&Dollars(amount)).unwrap();
            prop_assert_eq!(serde_json::from_str::<Dollars>(&json).unwrap(), Dollars(amount));
        }
    }
}
