//! Reads the messages of an exported session as the entries that a person is shown.

use serde_json::Value;

use crate::agent::saved_text::{text_of, time_of};
use crate::model::transcript::{Entry, EntryKind};

pub fn of_version_1(message: &Value) -> Vec<Entry> {
    let info = &message["info"];
    let entry =
        |kind, content| Entry::new(time_of(&info["time"]["created"]), kind, text_of(content));
    let mut entries = Vec::new();
    for part in message["parts"].as_array().into_iter().flatten() {
        match part["type"].as_str() {
            Some("text") if part["synthetic"] == true => {}
            Some("text") if info["role"] == "user" => {
                entries.push(entry(EntryKind::Prompt, &part["text"]))
            }
            Some("text") => entries.push(entry(EntryKind::Response, &part["text"])),
            Some("tool") => {
                let (tool, state) = (text_of(&part["tool"]), &part["state"]);
                entries.push(entry(EntryKind::ToolCall { tool }, &state["input"]));
                let result = state.get("output").or(state.get("error"));
                entries.extend(result.map(|result| entry(EntryKind::ToolResult, result)));
            }
            _ => {}
        }
    }
    entries.extend(info.pointer("/error/data/message").map(|it| entry(EntryKind::Notice, it)));
    entries
}

pub fn of_version_2(message: &Value) -> Vec<Entry> {
    let entry =
        |kind, content| Entry::new(time_of(&message["time"]["created"]), kind, text_of(content));
    if message["type"] == "user" {
        return vec![entry(EntryKind::Prompt, &message["text"])];
    }
    let mut entries = Vec::new();
    for part in message["content"].as_array().into_iter().flatten() {
        match part["type"].as_str() {
            Some("text") => entries.push(entry(EntryKind::Response, &part["text"])),
            Some("tool") => {
                let (tool, state) = (text_of(&part["name"]), &part["state"]);
                entries.push(entry(EntryKind::ToolCall { tool }, &state["input"]));
                let result = state.pointer("/error/message").or(state.get("content"));
                entries.extend(result.map(|result| entry(EntryKind::ToolResult, result)));
            }
            _ => {}
        }
    }
    entries.extend(message.pointer("/error/message").map(|it| entry(EntryKind::Notice, it)));
    entries
}
