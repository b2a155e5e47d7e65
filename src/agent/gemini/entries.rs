//! Reads the file of a Gemini CLI conversation as the entries that a person is shown.
//!
//! Messages that it has since taken out of the model's context are kept, since they did happen.

use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;

use super::hook::CAPTION;
use super::session::LINE;
use crate::agent::json_lines::lines;
use crate::agent::labels::LABEL;
use crate::agent::saved_text::{text_of, time_of};
use crate::model::transcript::{Entry, EntryKind};

/// Gemini CLI starts each conversation with a description of the folder, in the user's name.
const OWN_CONTEXT: &str = "<session_context>";

pub fn read(transcript: &Path) -> Vec<Entry> {
    let (mut messages, mut positions) = (Vec::new(), HashMap::new());
    for (_, line) in lines::<Value>(transcript, 0) {
        // A message is written anew each time that one of its tool calls moves on.
        let Some(id) = line["id"].as_str() else { continue };
        let position = *positions.entry(id.to_owned()).or_insert(messages.len());
        if position == messages.len() {
            messages.push(Vec::new());
        }
        messages[position] = entries_of(&line);
    }
    messages.concat()
}

/// Our hook's context follows a prompt's own words, and starts with the briefing or with a label.
pub fn typed_words(entry: &Entry) -> Option<&str> {
    let text = entry.prompt()?;
    let briefing = text.find(", run by paneteam.").and_then(|end| text[..end].rfind("You are "));
    let words = text[..briefing.or(text.find(LABEL)).unwrap_or(text.len())].trim();
    Some(words).filter(|words| !words.is_empty() && *words != LINE)
}

fn entries_of(message: &Value) -> Vec<Entry> {
    let entry = |kind, text: String| Entry::new(time_of(&message["timestamp"]), kind, text);
    let words = words_of(&message["content"]);
    let mut entries = vec![match message["type"].as_str() {
        Some("user") if words.starts_with(OWN_CONTEXT) => return Vec::new(),
        Some("user") => entry(EntryKind::Prompt, unwrapped(&words)),
        Some("gemini") => entry(EntryKind::Response, words),
        // The mail that a caption announces follows it in full.
        _ if words.starts_with(CAPTION) => return Vec::new(),
        _ => entry(EntryKind::Notice, words),
    }];
    for call in message["toolCalls"].as_array().into_iter().flatten() {
        let tool = text_of(&call["name"]);
        entries.push(entry(EntryKind::ToolCall { tool }, text_of(&call["args"])));
        let parts = call["result"].as_array().into_iter().flatten();
        let results = parts.filter_map(|part| part.pointer("/functionResponse/response"));
        entries.extend(results.map(|result| {
            let output = result.get("output").or(result.get("error")).unwrap_or(result);
            entry(EntryKind::ToolResult, unwrapped(&text_of(output)))
        }));
    }
    entries
}

/// Leaves out thoughts, and the parts that repeat a tool call or its result.
fn words_of(content: &Value) -> String {
    let Some(parts) = content.as_array() else { return text_of(content) };
    let spoken = parts.iter().filter(|part| part["thought"] != true);
    spoken.filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n")
}

/// Mail comes through a hook, whose text Gemini CLI puts in a tag and escapes.
fn unwrapped(text: &str) -> String {
    let Some((before, added)) = text.rsplit_once("<hook_context>") else { return text.to_owned() };
    let added = added.replace("</hook_context>", "").replace("&lt;", "<").replace("&gt;", ">");
    format!("{before}{added}")
}
