//! Reads an OpenCode session as the entries that a person is shown.
//!
//! Sessions are in a database of OpenCode's own, so we ask it to export one.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use super::major::Major;
use crate::agent::json;
use crate::agent::saved_text::{text_of, time_of};
use crate::model::transcript::{Entry, EntryKind};
use crate::model::{refuse, text};
use crate::os::Environment;
use crate::os::command::whole_output_within;

const TIMEOUT: Duration = Duration::from_secs(60);

pub fn export(session: &str, command: &dyn Fn() -> Result<Command>) -> Result<Vec<Entry>> {
    let major = Major::of(super::PROFILE.version(command()?, &Environment::default()).ok());
    let hint = format!(
        "run `opencode {} {session}` with the variables that the team was started with",
        major.export.join(" ")
    );
    let Some(output) = whole_output_within(TIMEOUT, command()?.args(major.export).arg(session))?
    else {
        refuse!("OpenCode has not exported the conversation in {} s", TIMEOUT.as_secs(); "{hint}");
    };
    let exported: Value = json::parse(&output.stdout).unwrap_or_default();
    let Some(messages) = exported["messages"].as_array() else {
        let complaint = String::from_utf8_lossy(&output.stderr);
        let complaint = anstream::adapter::strip_str(&complaint).to_string();
        refuse!("OpenCode could not export the conversation: {}", text::line(&complaint, 300); "{hint}");
    };
    Ok(messages.iter().flat_map(major.entries_of).collect())
}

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
