//! The JSON for a team's first screen. Its size is bounded, however large the team's history is.

use anyhow::Result;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::error::ApiError;
use super::task_row;
use crate::model::{Message, TeamName, describe_cost, text};
use crate::team::{MemberView, Monitor, TeamView, Waiting};

const MAX_NEEDS: usize = 40;
/// The user's oldest unread messages are listed, up to about this size.
const MAIL_BYTES: usize = 16 << 10;
const TEXT_BYTES: usize = 2 << 10;

pub fn of_team(name: &TeamName, team: &mut Result<Monitor>) -> Value {
    let described = match team {
        Ok(monitor) => describe(monitor).map_err(ApiError::from),
        Err(error) => Err(ApiError::of(error)),
    };
    described.unwrap_or_else(|error| json!({ "name": name, "error": error }))
}

fn describe(monitor: &mut Monitor) -> Result<Value> {
    let view = monitor.team_view();
    let waiting =
        view.changes.iter().take_while(|(_, group)| group.waits_for_user()).take(MAX_NEEDS);
    let in_hand = view.overview.members.iter().filter_map(|member| member.task);
    monitor.read_tasks(&Vec::from_iter(waiting.map(|(id, _)| *id).chain(in_hand)))?;
    let (team, view) = (monitor.team(), monitor.team_view());
    let overview = &view.overview;
    let mail = if overview.unread > 0 { team.mail().peek(MAIL_BYTES)? } else { Vec::new() };
    let waiting = view.waiting();
    let needs =
        Vec::from_iter(waiting.iter().take(MAX_NEEDS).flat_map(|it| needs(it, view, &mail)));
    let cost = describe_cost(overview.spent.cost, overview.cost_budget, &overview.cost_omits);
    let problems = overview.problems.iter().map(|problem| text::line(&problem.text, 300));
    Ok(json!({
        "name": overview.team,
        "run": team.record().run,
        "folder": overview.folder.to_string_lossy(),
        "goal": overview.goal.as_deref().map(shorten),
        "is_up": team.is_up(),
        "needs_recovery": overview.needs_recovery,
        "has_worktrees": team.record().repo.is_some(),
        "cost": overview.spent.cost.or(overview.cost_budget).map(|_| cost),
        "tokens": overview.spent.tokens,
        "tasks": overview.tasks,
        "progress": overview.tasks.to_string(),
        "notes": Vec::from_iter(overview.plan_lines(&TimeZone::system()).into_iter().chain(problems)),
        "tasks_revision": view.tasks_revision,
        "mail_revision": view.mail_revision,
        "members": Vec::from_iter(overview.members.iter().map(|it| member(it, view))),
        "needs": needs,
        "more_needs": waiting.len().saturating_sub(MAX_NEEDS) + overview.unread.saturating_sub(mail.len()),
    }))
}

fn member(member: &MemberView, view: &TeamView) -> Value {
    let task = member.task.and_then(|id| view.tasks.get(&id)).map(|it| &it.task);
    json!({
        "name": member.name,
        "agent": member.agent_and_host(),
        "is_ai": member.agent.is_ai(),
        "lead": member.lead,
        "paused": member.paused,
        "state": member.state,
        "reason": member.reason.as_deref().map(|it| text::line(it, 300)),
        "since": member.since,
        "has_pane": member.pane.is_some(),
        "task": task.map(|it| json!({ "id": it.id, "subject": text::line(&it.subject, 120) })),
        "unread": member.unread,
        "tokens": member.spent.tokens,
        "cost": member.spent.cost.map(|cost| cost.to_string()),
        "context": member.context,
    })
}

/// Each need has a key, by which the page tells a new one from one that it has announced.
fn needs(waiting: &Waiting<'_>, view: &TeamView, mail: &[Message]) -> Vec<Value> {
    let of_member = |kind: &str, member: &MemberView, text: Option<&str>| {
        json!({
            "key": format!("{kind} {} {}", member.name, member.since.unwrap_or_default()),
            "kind": kind,
            "member": member.name,
            "text": shorten(text.or(member.reason.as_deref()).unwrap_or_default()),
            "last_output": member.last_output.as_deref().map(|it| text::ending(it, TEXT_BYTES)),
        })
    };
    let of_task = |kind: &str, id| {
        let task = view.tasks.get(id)?;
        // A failed task gets its commit a moment after it has failed, which is no new need.
        let attempt = task.task.commit().filter(|_| task.task.awaits_verdict());
        let key = format!("{kind} {id} {}", attempt.unwrap_or_default());
        Some(json!({ "key": key, "kind": kind, "task": task_row::row(task, view) }))
    };
    let of_message = |it: &Message| {
        let text = text::opening(&it.text, MAIL_BYTES, "see `paneteam inbox`");
        json!({ "key": it.id, "kind": "mail", "id": it.id, "from": it.from, "text": text, "sent": it.sent })
    };
    match waiting {
        Waiting::Permission(member, prompt) => vec![json!({
            "key": format!("permission {} {}", member.name, prompt.id),
            "kind": "permission",
            "member": member.name,
            "prompt": prompt.id,
            "summary": text::literal(&prompt.line(200)),
            "since": prompt.since,
            "denied_at": prompt.denied_at,
            "is_question": prompt.is_question,
        })],
        Waiting::Question(member, text) => vec![of_member("question", member, Some(text))],
        Waiting::Member(member) => vec![of_member("waiting", member, None)],
        Waiting::FailedMember(member) => vec![of_member("member_failed", member, None)],
        Waiting::Recovery => vec![json!({ "key": "team_died", "kind": "team_died" })],
        Waiting::Review(id) => Vec::from_iter(of_task("review", id)),
        Waiting::Stuck(id) => Vec::from_iter(of_task("stuck", id)),
        Waiting::Mail => mail.iter().map(of_message).collect(),
        Waiting::Merge(count) => vec![json!({ "key": "merge", "kind": "merge", "count": count })],
    }
}

fn shorten(words: &str) -> String {
    text::opening(words, TEXT_BYTES, "see `paneteam status --json`").into_owned()
}
