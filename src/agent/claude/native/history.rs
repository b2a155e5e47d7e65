//! The conversation of a native team's member: where it is, how it ended, and how to carry it on.
//!
//! We find the lead's transcript by its id, and that of a teammate in a pane by the names in its
//! lines. A teammate inside the lead's process has a subagent transcript, which cannot be resumed.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use jiff::Timestamp;
use serde_json::Value;

use super::team::{Member, Team, with_extension};
use crate::agent::claude::transcript::has_prompt;
use crate::agent::json;
use crate::model::{AgentKind, Conversation, PermissionMode};
use crate::os::files::{self, entries};

/// Claude Code records lines that start like these as prompts, but the model does not answer them.
const NO_PROMPTS: [&str; 4] = ["[Request interrupted", "<command-", "<local-command-", "<bash-"];

pub struct History {
    path: PathBuf,
    /// The folder for the conversations of its project.
    project: PathBuf,
    /// The permission mode that it was last in.
    pub mode: Option<PermissionMode>,
    pub mid_turn: bool,
}

impl Team {
    /// Returns each member's conversation, in order. A member that has had no turn has none.
    pub fn histories(&self) -> Vec<Option<History>> {
        let (lead, mut found) = (self.lead_conversation(), Vec::new());
        let created = SystemTime::UNIX_EPOCH + Duration::from_millis(self.created_at);
        for project in entries(&self.claude_dir.join("projects")) {
            let subagent_dirs =
                [&self.lead_session_id, &lead].map(|id| project.join(id).join("subagents"));
            let dirs = subagent_dirs.iter().chain([&project]);
            for path in dirs.flat_map(|dir| with_extension(dir, "jsonl")) {
                let Ok(written) = path.metadata().and_then(|file| file.modified()) else {
                    continue;
                };
                let name = if path.file_stem().is_some_and(|id| *id == *lead) {
                    Some(self.members[0].name.clone())
                } else if written >= created {
                    self.teammate_of(&path)
                } else {
                    None
                };
                found.extend(name.map(|name| (written, name, path, project.clone())));
            }
        }
        found.sort();
        let latest = |member: &Member| {
            let (_, _, path, project) = found
                .iter()
                .rfind(|(_, name, path, _)| *name == member.name && has_prompt(path))?;
            Some(History::read(path.clone(), project.clone()))
        };
        self.members.iter().map(latest).collect()
    }

    /// Returns the name of the teammate that a transcript belongs to.
    fn teammate_of(&self, path: &Path) -> Option<String> {
        let (names, key) = match subagent_metadata(path) {
            Some(notes) => (notes, "name"),
            None => (lines(path).find(|line| line["type"] == "user")?, "agentName"),
        };
        names[key].as_str().filter(|_| names["teamName"] == self.name).map(str::to_owned)
    }
}

impl History {
    fn read(path: PathBuf, project: PathBuf) -> Self {
        let (mut mode, mut mid_turn) = (None, false);
        for line in subagent_metadata(&path).into_iter().chain(lines(&path)) {
            mode = line["permissionMode"].as_str().map(str::to_owned).or(mode);
            let content = &line["message"]["content"];
            let text = content.as_str().or(content[0]["text"].as_str()).unwrap_or_default();
            match line["type"].as_str() {
                Some("assistant") => mid_turn = line["message"]["stop_reason"] == "tool_use",
                Some("user") if line["isMeta"] != true && line["isCompactSummary"] != true => {
                    mid_turn = !NO_PROMPTS.iter().any(|opening| text.starts_with(opening));
                }
                _ => {}
            }
        }
        let mode = mode.and_then(|name| PermissionMode::parse(&name).ok());
        Self { path, project, mode, mid_turn }
    }

    pub fn id(&self) -> &str {
        self.path.file_stem().and_then(|id| id.to_str()).unwrap_or_default()
    }

    /// Returns the conversation itself, unless Claude Code cannot resume it.
    pub fn original(&self) -> Option<Conversation> {
        (self.path.parent() == Some(&self.project)).then(|| self.conversation(self.id()))
    }

    /// Writes a copy that is a plain conversation with an id of its own.
    ///
    /// Claude Code's own fork will not do. It cannot read a subagent transcript, and it keeps a
    /// role's list of tools, which hides the team's.
    pub fn copy(&self) -> Result<Conversation> {
        let copy = self.conversation(&uuid::Uuid::new_v4().to_string());
        let mut text = String::new();
        for mut line in lines(&self.path).filter(|line| line["type"] != "agent-setting") {
            let Some(fields) = line.as_object_mut() else { continue };
            for key in ["teamName", "agentName", "agentId", "toolLimits"] {
                fields.remove(key);
            }
            fields.entry("sessionId").and_modify(|id| *id = copy.id.as_str().into());
            fields.entry("isSidechain").and_modify(|is_side| *is_side = false.into());
            text += &format!("{line}\n");
        }
        files::replace_durably(&copy.transcript, text.as_bytes()).map(|()| copy)
    }

    /// `forked_at` is now, so that the existing lines count neither as receipts nor as tokens.
    fn conversation(&self, id: &str) -> Conversation {
        let (id, transcript) = (id.to_owned(), self.project.join(format!("{id}.jsonl")));
        Conversation {
            agent: AgentKind::Claude,
            id,
            transcript,
            tokens_before: 0,
            usage_before: Default::default(),
            forked_at: Some(Timestamp::now()),
        }
    }
}

fn subagent_metadata(transcript: &Path) -> Option<Value> {
    json::parse(&std::fs::read(transcript.with_extension("meta.json")).ok()?).ok()
}

/// Skips any line that a crash has cut short.
fn lines(path: &Path) -> impl Iterator<Item = Value> + use<> {
    let raw = File::open(path).into_iter().flat_map(|file| BufReader::new(file).split(b'\n'));
    raw.map_while(Result::ok).filter_map(|line| json::parse(&line).ok())
}
