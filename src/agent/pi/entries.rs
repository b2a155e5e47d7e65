//! Reads the file of a Pi conversation as the entries that a person is shown.
//!
//! Messages that a compaction or another branch has replaced are kept, since they did happen.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::agent::json_lines::lines;
use crate::agent::saved_text::{text_of, time_of};
use crate::model::transcript::{Entry, EntryKind};

/// `mail.mjs` saves the mail that comes in a turn as a custom message of this type.
const MAIL_TYPE: &str = "paneteam";

pub fn read(transcript: &Path) -> Vec<Entry> {
    lines::<Value>(transcript, 0).flat_map(|(_, line)| entries_of(&line)).collect()
}

/// Returns the folder in which the conversation began.
pub fn folder_of(transcript: &Path) -> Option<PathBuf> {
    let (_, header) = lines::<Value>(transcript, 0).next()?;
    header["cwd"].as_str().map(PathBuf::from)
}

fn entries_of(line: &Value) -> Vec<Entry> {
    let entry =
        |kind, content: &Value| Entry::new(time_of(&line["timestamp"]), kind, text_of(content));
    if line["type"] == "custom_message" && line["customType"] == MAIL_TYPE {
        return vec![entry(EntryKind::Prompt, &line["content"])];
    }
    let message = &line["message"];
    let part_entry = |part: &Value| match part["type"].as_str()? {
        "text" => Some(entry(EntryKind::Response, &part["text"])),
        "toolCall" => {
            Some(entry(EntryKind::ToolCall { tool: text_of(&part["name"]) }, &part["arguments"]))
        }
        _ => None,
    };
    match message["role"].as_str() {
        Some("user") => vec![entry(EntryKind::Prompt, &message["content"])],
        Some("toolResult") => vec![entry(EntryKind::ToolResult, &message["content"])],
        Some("assistant") => {
            let parts = message["content"].as_array().into_iter().flatten();
            let error = message.get("errorMessage").map(|it| entry(EntryKind::Notice, it));
            parts.filter_map(part_entry).chain(error).collect()
        }
        _ => Vec::new(),
    }
}
