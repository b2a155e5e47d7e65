//! Reads the events that Copilot CLI has saved of a session, as the entries that a person is shown.

use std::path::Path;

use serde_json::Value;

use crate::agent::json_lines::lines;
use crate::agent::saved_text::{text_of, time_of};
use crate::model::transcript::{Entry, EntryKind};

pub fn read(events: &Path) -> impl Iterator<Item = Entry> {
    lines::<Value>(events, 0).filter_map(|(_, event)| entry_of(&event))
}

pub fn has_prompt(events: &Path) -> bool {
    read(events).any(|entry| entry.kind == EntryKind::Prompt)
}

fn entry_of(event: &Value) -> Option<Entry> {
    let data = &event["data"];
    // A subagent's events are in the same file.
    let (kind, content) = match event["type"].as_str().filter(|_| event["agentId"].is_null())? {
        "user.message" if is_own_prompt(data) => return None,
        "user.message" => (EntryKind::Prompt, &data["content"]),
        "assistant.message" => (EntryKind::Response, &data["content"]),
        "tool.execution_start" => {
            (EntryKind::ToolCall { tool: text_of(&data["toolName"]) }, &data["arguments"])
        }
        "tool.execution_complete" => (
            EntryKind::ToolResult,
            data.pointer("/error/message").unwrap_or(&data["result"]["content"]),
        ),
        "session.error" => (EntryKind::Notice, &data["message"]),
        _ => return None,
    };
    Some(Entry::new(time_of(&event["timestamp"]), kind, text_of(content)))
}

/// Copilot CLI writes some prompts itself, as for a skill or in autopilot.
fn is_own_prompt(data: &Value) -> bool {
    data["source"].as_str().is_some_and(|it| it != "user")
        || data["isAutopilotContinuation"] == true
}

#[test]
fn only_a_prompt_from_outside_to_the_agent_itself_is_an_entry() {
    use serde_json::json;

    let kind = |agent: Value, data: Value| {
        let event = json!({ "type": "user.message", "agentId": agent, "data": data });
        entry_of(&event).map(|entry| entry.kind)
    };
    assert_eq!(kind(Value::Null, json!({ "content": "Go" })), Some(EntryKind::Prompt));
    assert_eq!(kind(json!("a1"), json!({ "content": "Dig" })), None);
    assert_eq!(kind(Value::Null, json!({ "content": "Steps", "source": "skill-pdf" })), None);
}
