//! The table of what each member has used.

use super::{NONE, number};
use crate::model::run_history::RunHistory;
use crate::model::style;

pub const COLUMNS: [&str; 7] =
    ["Member", "Cost", "Input", "Output", "Cache read", "Cache write", "Context"];

/// Returns a row for each member that has used anything, and then one for the team.
pub fn rows(run: &RunHistory) -> Vec<[String; 7]> {
    let members = run.members.iter().filter(|it| !it.spent.is_nothing()).map(|member| {
        let [cost, input, output, read, write, context] =
            member.spent.cells(member.context, number);
        [style::title(&member.name, member.lead), cost, input, output, read, write, context]
    });
    let [cost, input, output, read, write, _] = run.spent.cells(None, number);
    let team = ["The team".into(), cost, input, output, read, write, NONE.into()];
    members.chain((!run.spent.is_nothing()).then_some(team)).collect()
}
