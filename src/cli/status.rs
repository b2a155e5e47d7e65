//! `paneteam status`: prints a table of the members, and whatever needs attention.

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::context::Context;
use super::output::{ATTENTION, BOLD, DIM};
use super::table::{self, Cell, count, or_dash, plain, table};
use crate::model::{BranchStatus, describe_cost, style, text};
use crate::team::{MemberView, Overview};

pub fn run(context: &Context) -> Result<()> {
    context.out.print(&context.team()?.status().full_overview()?, show)
}

fn show(overview: &Overview) -> String {
    let folder = text::line(&overview.folder.to_string_lossy(), 200);
    let mut lines = vec![format!("{BOLD}{}{BOLD:#} in {folder}", overview.team)];
    if let Some(goal) = &overview.goal {
        lines.push(text::line(&format!("Goal: {goal}"), table::width().min(200)));
    }
    lines.push(String::new());
    lines.push(table(
        ["MEMBER", "AGENT", "STATE", "FOR", "TASK", "UNREAD", "TOKENS"],
        overview.members.iter().map(row),
    ));
    lines.extend((!overview.spent.is_nothing()).then(|| spending(overview)));
    if let Some(work) = &overview.work {
        let members = overview.members.iter().filter_map(|member| member.work.as_ref());
        lines.push(branches([work].into_iter().chain(members)));
    }
    if overview.members.iter().all(|member| member.pane.is_none()) {
        lines.push(match overview.needs_recovery {
            true => {
                format!("{ATTENTION}The team has died{ATTENTION:#}: `paneteam up` recovers it.")
            }
            false => "The team is down. `paneteam up` starts it.".to_owned(),
        });
    } else {
        lines.extend(overview.members.iter().flat_map(explain));
        if overview.needs_recovery {
            lines.push("`paneteam up` brings back who is down.".to_owned());
        }
    }
    lines.push(format!("Tasks: {}", overview.tasks));
    lines.extend(overview.landing.lines());
    if let Some(budget) = overview.token_budget {
        lines.push(format!("Tokens: {} of {budget}", overview.spent.tokens));
    }
    if overview.spent.cost.or(overview.cost_budget).is_some() {
        let cost = describe_cost(overview.spent.cost, overview.cost_budget, &overview.cost_omits);
        lines.push(format!("Cost: {cost}"));
    }
    lines.extend(overview.plan_lines(&TimeZone::system()));
    if overview.members.iter().any(|member| !member.prompts.is_empty()) {
        lines.push(format!("{ATTENTION}Permission is needed{ATTENTION:#}: `paneteam prompts`"));
    }
    for problem in &overview.problems {
        let (ago, what) = (text::age(problem.at, Timestamp::now()), text::line(&problem.text, 300));
        lines.push(format!(
            "{ATTENTION}Problem{ATTENTION:#} ({}, {ago} ago): {what}. See `paneteam log --debug`.",
            problem.member
        ));
    }
    if overview.unread > 0 {
        lines.push(format!(
            "{ATTENTION}You have {}{ATTENTION:#}: `paneteam inbox`",
            text::count(overview.unread, "message")
        ));
    }
    lines.join("\n")
}

/// Returns a table of what each member has used, and the team in all.
fn spending(overview: &Overview) -> String {
    let number = |count: u64| count.to_string();
    let members = overview.members.iter().filter(|it| !it.spent.is_nothing()).map(|member| {
        let [cost, input, output, read, write, context] =
            member.spent.cells(member.context, number);
        [member.name.to_string(), cost, input, output, read, write, context]
    });
    let [cost, input, output, read, write, _] = overview.spent.cells(None, number);
    let team = ["the team".into(), cost, input, output, read, write, String::new()];
    table(
        ["USED BY", "COST", "INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE", "CONTEXT"],
        members.chain([team]).map(|row| row.map(plain)),
    )
}

pub fn branches<'a>(all: impl IntoIterator<Item = &'a BranchStatus>) -> String {
    let row =
        |work: &BranchStatus| [plain(&work.branch), count(work.changes), count(work.unmerged)];
    table(["BRANCH", "CHANGED FILES", "UNMERGED COMMITS"], all.into_iter().map(row))
}

/// Returns the reason for a member's state, and the last lines of its output if it has failed.
fn explain(member: &MemberView) -> Vec<String> {
    let reason = member.reason.iter().map(|it| format!("{}: {}", member.name, text::line(it, 300)));
    let output: Vec<_> =
        member.last_output.iter().flat_map(|it| it.lines().rev().take(3)).collect();
    let quote =
        |line| format!("{DIM}  | {}{DIM:#}", text::line(line, table::width().clamp(40, 200) - 4));
    reason.chain(output.into_iter().rev().map(quote)).collect()
}

fn row(member: &MemberView) -> [Cell; 7] {
    [
        plain(style::title(&member.name, member.lead)),
        plain(member.agent_and_host()),
        style::label(member.state, member.paused),
        or_dash(member.since.map(|since| text::age(since, Timestamp::now()))),
        or_dash(member.task),
        count(member.unread),
        count(member.spent.tokens),
    ]
}
