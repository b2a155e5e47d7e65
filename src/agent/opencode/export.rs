//! Asks OpenCode to export a session, since sessions are in a database of its own.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use super::major::Major;
use crate::agent::json;
use crate::model::transcript::Entry;
use crate::model::{refuse, text};
use crate::os::command::whole_output_within;

const TIMEOUT: Duration = Duration::from_secs(60);

pub fn read(major: &Major, session: &str, mut command: Command) -> Result<Vec<Entry>> {
    let hint = format!(
        "run `opencode {} {session}` with the variables that the team was started with",
        major.export.join(" ")
    );
    let Some(output) = whole_output_within(TIMEOUT, command.args(major.export).arg(session))?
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
