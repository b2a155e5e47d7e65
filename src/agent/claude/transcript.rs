//! Following a conversation's transcript, which is the only proof that a message arrived: a hook
//! also fires for a prompt that is then blocked, or lost in a crash.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::hook::EDITING_TOOLS;
use crate::agent::event::AgentEvent;
use crate::agent::json_lines::{lines, make_durable};
use crate::agent::labels::{LABEL, Labels};
use crate::agent::open_calls::OpenCalls;
use crate::model::{Conversation, ConversationSize, Dollars, MessageId, Spending, ToolCall};
use crate::os::files;

#[derive(Default)]
pub struct Transcript {
    pub path: PathBuf,
    pub size: ConversationSize,
    spent: Spending,
    /// The total of the last `cost-state` line.
    pub saved_cost: Option<Dollars>,
    subagents: BTreeMap<PathBuf, Transcript>,
    pub bypasses_permissions: bool,
    /// The newest message that Claude Code has put in its queue.
    pub last_queued: MessageId,
    /// The file does not end with a finished turn. It is written a moment after the hooks run.
    tokens_may_lag: bool,
    /// The model of the latest response.
    model: Option<String>,
    /// Lines from before this are a copy of another conversation's, with its mail and its tokens.
    forked_at: Option<Timestamp>,
    offset: u64,
    /// A response takes several lines, each with its usage so far.
    last_response: (String, Spending),
    open_calls: OpenCalls,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    r#type: String,
    message: Response,
    attachment: Attachment,
    tool_use_result: Option<IgnoredAny>,
    permission_mode: Option<String>,
    timestamp: Option<Timestamp>,
    #[serde(rename = "totalCostUSD")]
    cost: Option<Dollars>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attachment {
    r#type: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Response {
    id: String,
    model: String,
    stop_reason: Option<String>,
    usage: Usage,
    content: Value,
}

#[derive(Default, Deserialize)]
struct Usage {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
}

impl Line {
    /// Returns whether it put a prompt before the model, at the start of a turn or in the middle of
    /// one.
    fn is_prompt(&self) -> bool {
        (self.r#type == "user" && self.tool_use_result.is_none())
            || self.attachment.r#type == "queued_command"
    }
}

impl Transcript {
    pub fn new(path: PathBuf, forked_at: Option<Timestamp>) -> Self {
        Self { path, forked_at, ..Self::default() }
    }

    /// Reads the whole lines that are new.
    pub fn read_new(&mut self, labels: &Labels) -> Vec<AgentEvent> {
        if self.path.metadata().is_ok_and(|file| file.len() < self.offset) {
            *self = Self::new(self.path.clone(), self.forked_at);
        }
        let (start, mut events) = (self.offset, Vec::new());
        for (raw, line) in lines::<Line>(&self.path, self.offset) {
            self.offset += raw.len() as u64;
            if line.timestamp.is_none() || line.timestamp >= self.forked_at {
                self.read_line(&String::from_utf8_lossy(&raw), line, labels, &mut events);
            }
        }
        if events.iter().any(|event| matches!(event, AgentEvent::Saved { .. })) {
            make_durable(&self.path);
        }
        let spent_before = self.spent();
        events.extend(self.read_subagents(labels));
        if self.offset > start || self.spent() != spent_before {
            events
                .push(AgentEvent::UsedInAll { spent: self.spent(), may_lag: self.tokens_may_lag });
        }
        events
    }

    fn read_line(&mut self, raw: &str, line: Line, labels: &Labels, events: &mut Vec<AgentEvent>) {
        if ["user", "assistant"].contains(&line.r#type.as_str()) {
            self.tokens_may_lag =
                line.message.stop_reason.as_ref().is_none_or(|it| it == "tool_use");
        }
        // No response follows a call at which our hook has ended the turn.
        self.tokens_may_lag &= line.attachment.r#type != "hook_stopped_continuation";
        if line.is_prompt() && raw.contains(LABEL) {
            events.push(AgentEvent::Saved { text: raw.to_owned() });
        } else if line.r#type == "queue-operation" {
            self.last_queued = labels.find(raw).fold(self.last_queued, Ord::max);
        }
        self.saved_cost = line.cost.or(self.saved_cost);
        if let Some(mode) = line.permission_mode {
            self.bypasses_permissions = mode == "bypassPermissions";
        }
        for block in line.message.content.as_array().into_iter().flatten() {
            if block["type"] == "tool_use" {
                self.open_calls.open(&block["id"], &block["name"], block["input"].clone());
            } else if block["type"] == "tool_result" {
                events.extend(self.open_calls.close(&block["tool_use_id"], &block["content"]));
            }
        }
        if line.r#type != "assistant" {
            return;
        }
        // A quote in a text would be escaped, so this matches only a call.
        let has_edited =
            EDITING_TOOLS.iter().any(|tool| raw.contains(&format!("\"name\":\"{tool}\"")));
        events.extend(has_edited.then_some(AgentEvent::Edited));
        // Claude Code's own error messages have a model's name in angle brackets.
        let name = line.message.model.clone();
        if !name.is_empty()
            && !name.starts_with('<')
            && self.model.replace(name.clone()).is_some_and(|it| it != name)
        {
            events.push(AgentEvent::Model { name });
        }
        self.count(line.message);
    }

    /// Returns whether a subagent has run in this conversation, or is about to.
    pub fn may_have_subagents(&self) -> bool {
        !self.subagents.is_empty() || self.open_calls.includes("Agent")
    }

    /// Returns the folder in which each subagent has a transcript of its own.
    fn subagents_folder(&self) -> PathBuf {
        self.path.with_extension("").join("subagents")
    }

    /// Includes the tokens of subagents.
    pub fn spent(&self) -> Spending {
        self.spent + self.subagents.values().map(Self::spent).sum()
    }

    /// Reports only the subagents' edits and calls, since a label in a subagent's prompt is not a receipt.
    fn read_subagents(&mut self, labels: &Labels) -> Vec<AgentEvent> {
        let mut events = Vec::new();
        let paths = files::entries(&self.subagents_folder());
        for path in paths.filter(|it| it.extension().is_some_and(|it| it == "jsonl")) {
            // They are kept by name, since their folder moves with the transcript.
            let name = PathBuf::from(path.file_name().unwrap_or_default());
            let entry = self.subagents.entry(name.clone());
            let subagent = entry.or_insert_with(|| Self::new(path.clone(), self.forked_at));
            subagent.path = path;
            for mut event in subagent.read_new(labels) {
                match &mut event {
                    AgentEvent::Called(ToolCall { subagent, .. }) => {
                        *subagent = name.display().to_string()
                    }
                    AgentEvent::Edited => {}
                    _ => continue,
                }
                events.push(event);
            }
        }
        events
    }

    fn count(&mut self, Response { id, usage, .. }: Response) {
        let used = Spending::of_usage(crate::model::Usage {
            input: usage.input_tokens,
            output: usage.output_tokens,
            cache_read: usage.cache_read_input_tokens,
            cache_write: usage.cache_creation_input_tokens,
        });
        if self.last_response.0 == id {
            self.spent = self.spent.since(self.last_response.1);
        } else if used.tokens > 0 {
            self.size.add_request(used.tokens - usage.output_tokens.unwrap_or(0));
        }
        self.spent += used;
        self.last_response = (id, used);
    }
}

/// Returns where a transcript is now. Claude Code moves it to another project's folder when the
/// session changes its working folder.
pub fn locate(transcript: &Path) -> Option<PathBuf> {
    if transcript.exists() {
        return Some(transcript.to_owned());
    }
    let (name, projects) = (transcript.file_name()?, transcript.ancestors().nth(2)?);
    files::entries(projects).map(|project| project.join(name)).find(|path| path.exists())
}

/// Until its first turn a conversation has no transcript, and Claude Code deletes old ones.
pub fn can_resume(conversation: &Conversation) -> bool {
    locate(&conversation.transcript).is_some_and(|path| has_prompt(&path))
}

pub fn has_prompt(transcript: &Path) -> bool {
    lines::<Line>(transcript, 0).any(|(_, line)| line.is_prompt())
}

#[cfg(test)]
mod properties {
    use proptest::prelude::*;

    use super::*;
    use crate::model::properties::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn in_whatever_pieces_it_is_written_each_receipt_and_response_counts_once(
            turns in prop::collection::vec((0..1000u64, "[{}\"aé]{0,4}"), 1..5),
            piece in 20..300usize,
        ) {
            let mut text = String::new();
            for (id, (tokens, junk)) in (1..).zip(&turns) {
                let label = format!("[paneteam m{id} from bob] (run abc)");
                text += &format!("{}\n{junk}\n", serde_json::json!({ "type": "user", "message": { "content": label } }));
                for so_far in [tokens / 2, *tokens] {
                    let message = serde_json::json!({ "id": label, "usage": { "output_tokens": so_far } });
                    text += &format!("{}\n", serde_json::json!({ "type": "assistant", "message": message }));
                }
            }
            let mut file = tempfile::NamedTempFile::new().unwrap();
            let (mut transcript, mut received) = (Transcript::new(file.path().into(), None), Vec::new());
            for piece in text.as_bytes().chunks(piece) {
                std::io::Write::write_all(&mut file, piece).unwrap();
                let labels = Labels::of_run("abc");
                for event in transcript.read_new(&labels) {
                    if let AgentEvent::Saved { text } = event {
                        received.extend(labels.find(&text));
                    }
                }
            }
            prop_assert_eq!(received, Vec::from_iter((1..=turns.len() as u64).map(MessageId)));
            prop_assert_eq!(transcript.spent().tokens, turns.iter().map(|turn| turn.0).sum::<u64>());
        }
    }
}
