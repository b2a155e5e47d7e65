//! Reads a transcript of Claude Code's as the entries that a person is shown.

use std::path::Path;

use serde_json::Value;

use super::framing::{is_typed, mail_in};
use super::transcript::locate;
use crate::agent::json_lines::lines;
use crate::agent::labels::LABEL;
use crate::agent::saved_text::{text_of, time_of};
use crate::model::transcript::{Entry, EntryKind};

/// Claude Code saves its notes of commands and interruptions as prompts that start like these.
const OWN_PROMPTS: [&str; 5] =
    ["<command-name>", "<local-command-", "<bash-input>", "<bash-stdout>", "[Request interrupted"];
/// How the result of a rejected call starts, and what comes before the person's reason.
const REJECTION: (&str, &str) = ("The user doesn't want", "the user said:\n");

pub fn read(transcript: &Path) -> Vec<Entry> {
    let Some(path) = locate(transcript) else { return Vec::new() };
    lines::<Value>(&path, 0).flat_map(|(_, line)| entries_of(&line)).map(unwrapped).collect()
}

pub fn typed_words(entry: &Entry) -> Option<&str> {
    let text = entry.prompt()?;
    let reason = text.split_once(REJECTION.1).filter(|_| text.starts_with(REJECTION.0));
    let is_persons = is_typed(text) && !OWN_PROMPTS.iter().any(|it| text.starts_with(it));
    is_persons.then(|| reason.map_or(text, |(_, words)| words))
}

fn unwrapped(entry: Entry) -> Entry {
    match mail_in(&entry.text).filter(|_| entry.kind == EntryKind::Prompt) {
        Some(mail) => Entry { text: mail.to_owned(), ..entry },
        None => entry,
    }
}

fn entries_of(line: &Value) -> Vec<Entry> {
    let (at, message) = (time_of(&line["timestamp"]), &line["message"]["content"]);
    let (kind, content) = match line["type"].as_str() {
        // Claude Code's own reminders are marked like this, and so is some mail.
        Some("user") if line["isMeta"] == true && !text_of(message).contains(LABEL) => {
            return Vec::new();
        }
        Some("user") if line["isCompactSummary"] == true => (EntryKind::Notice, message),
        Some("user") => (EntryKind::Prompt, message),
        Some("assistant") if line["isApiErrorMessage"] == true => (EntryKind::Notice, message),
        Some("assistant") => (EntryKind::Response, message),
        // A prompt that arrives in the middle of a turn is saved as an attachment.
        _ if line["attachment"]["type"] == "queued_command" => {
            (EntryKind::Prompt, &line["attachment"]["prompt"])
        }
        _ => return Vec::new(),
    };
    let Some(blocks) = content.as_array() else {
        return vec![Entry::new(at, kind, text_of(content))];
    };
    let entry = |block: &Value| {
        let (kind, field) = match block["type"].as_str()? {
            "text" => (kind.clone(), "text"),
            "tool_use" => (EntryKind::ToolCall { tool: text_of(&block["name"]) }, "input"),
            "tool_result" if holds_persons_words(line, block) => (EntryKind::Prompt, "content"),
            "tool_result" => (EntryKind::ToolResult, "content"),
            _ => return None,
        };
        Some(Entry::new(at, kind, text_of(&block[field])))
    };
    blocks.iter().filter_map(entry).collect()
}

/// Returns whether a tool's result is a person's answer to a question, or reason for a rejection.
/// What a command prints cannot pass for either.
fn holds_persons_words(line: &Value, result: &Value) -> bool {
    let is_rejection = |text: String| text.starts_with(REJECTION.0) && text.contains(REJECTION.1);
    line["toolUseResult"]["answers"].is_object()
        || (result["is_error"] == true && is_rejection(text_of(&result["content"])))
}
