//! The JSON for what members have said: a permission prompt, a transcript, and the team's mail.

use axum::extract::{Path, Query, State};
use serde::Deserialize;
use serde_json::{Value, json};

use super::context::Context;
use super::error::{Answer, with_team};
use crate::model::transcript::{Entry, EntryKind};
use crate::model::{Approval, MemberName, TeamName, describe_arguments, refuse, text};
use crate::team::{MailView, Monitor};

const ENTRIES: usize = 100;
const ENTRY_BYTES: usize = 8 << 10;

#[derive(Deserialize)]
pub struct Earlier {
    before: Option<usize>,
}

pub async fn prompt(Path((team, member, id)): Path<(TeamName, MemberName, String)>) -> Answer {
    with_team(team, move |team| {
        let prompts = team.members().prompts(&member);
        let Some(prompt) = prompts.iter().find(|prompt| prompt.id == id) else {
            refuse!("{member}'s prompt is no longer open"; "it has been answered elsewhere");
        };
        let questions = prompt.input["questions"].as_array().filter(|_| prompt.is_question);
        Ok(json!({
            "tool": text::literal(&prompt.tool),
            "arguments": prompt.named_arguments(),
            "questions": Vec::from_iter(questions.into_iter().flatten().map(question)),
            "always": Approval::of(prompt).map(|approval| approval.describe(&member)),
        }))
    })
    .await
}

/// A model has written these arguments, so they may have any shape.
fn question(asked: &Value) -> Value {
    let words = |value: &Value| text::literal(value.as_str().unwrap_or_default());
    let option = |it: &Value| json!({ "label": words(&it["label"]), "description": words(&it["description"]) });
    let options = asked["options"].as_array().into_iter().flatten().map(option);
    json!({ "question": words(&asked["question"]), "options": Vec::from_iter(options) })
}

pub async fn transcript(
    Path((team, member)): Path<(TeamName, MemberName)>,
    Query(Earlier { before }): Query<Earlier>,
) -> Answer {
    with_team(team, move |team| {
        let (_, mut entries) = team.members().transcript(member.as_str())?;
        entries.truncate(before.unwrap_or(usize::MAX));
        let first = entries.len().saturating_sub(ENTRIES);
        let shorten = |entry: Entry| {
            let call = matches!(entry.kind, EntryKind::ToolCall { .. }).then_some(&entry.text);
            let input = call.and_then(|text| serde_json::from_str(text).ok()).filter(Value::is_object);
            let words = input.map_or(entry.text, |input| describe_arguments(&input));
            let start = text::opening(words.trim_end(), ENTRY_BYTES, "see `paneteam transcript`");
            Entry { text: text::literal(&start), ..entry }
        };
        Ok(json!({ "first": first, "entries": Vec::from_iter(entries.drain(first..).map(shorten)) }))
    })
    .await
}

pub async fn mail(State(shared): Context, Path(team): Path<TeamName>) -> Answer {
    let describe = |MailView { message: it, delivered }: &MailView| json!({ "id": it.id, "from": it.from, "to": it.to, "text": it.text, "sent": it.sent, "delivered": delivered });
    let read =
        move |monitor: &mut Monitor| Ok(monitor.team_view().mail.iter().map(describe).collect());
    shared.live.read(team, read).await
}
