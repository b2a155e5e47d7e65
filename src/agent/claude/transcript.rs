//! Following a conversation's transcript, which is the only proof that a message arrived: a hook
//! also fires for a prompt that is then blocked, or lost in a crash.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::framing;
use crate::agent::tail::{lines, make_durable};
use crate::model::MessageId;

pub const EDITING_TOOLS: [&str; 3] = ["Edit", "Write", "NotebookEdit"];

pub struct Transcript {
    pub path: PathBuf,
    tokens: u64,
    subagents: BTreeMap<PathBuf, Transcript>,
    /// The conversation was last in a mode that bypasses permissions.
    pub bypass: bool,
    /// The newest message that Claude Code has put in its queue.
    pub last_queued: MessageId,
    /// The model has called a tool that changes a file.
    pub has_edited: bool,
    /// The last response that it holds has ended a turn. It is written a moment behind the hooks.
    pub is_level: bool,
    /// The models of the first response and of the latest.
    models: Option<[String; 2]>,
    /// Lines from before this are a copy of another conversation's, with its mail and its tokens.
    forked_at: Option<Timestamp>,
    offset: u64,
    /// A response takes several lines, each with its usage so far.
    last_response: (String, u64),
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
}

#[derive(Default, Deserialize)]
struct Usage {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
}

impl Line {
    /// Whether it put a prompt before the model, at the start of a turn or in the middle of one.
    fn is_prompt(&self) -> bool {
        (self.r#type == "user" && self.tool_use_result.is_none())
            || self.attachment.r#type == "queued_command"
    }
}

impl Transcript {
    pub fn new(path: PathBuf, forked_at: Option<Timestamp>) -> Self {
        Self {
            path,
            tokens: 0,
            subagents: BTreeMap::new(),
            bypass: false,
            last_queued: MessageId::default(),
            has_edited: false,
            is_level: true,
            models: None,
            forked_at,
            offset: 0,
            last_response: Default::default(),
        }
    }

    /// Reads the whole lines that are new, and returns the messages that they hold.
    pub fn read_on(&mut self) -> Vec<MessageId> {
        let mut received = Vec::new();
        if self.path.metadata().is_ok_and(|file| file.len() < self.offset) {
            *self = Self::new(self.path.clone(), self.forked_at);
        }
        let start = self.offset;
        for (raw, line) in lines::<Line>(&self.path, self.offset) {
            self.offset += raw.len() as u64;
            if line.timestamp.is_some() && line.timestamp < self.forked_at {
                continue;
            }
            if ["user", "assistant"].contains(&line.r#type.as_str()) {
                self.is_level =
                    line.message.stop_reason.as_ref().is_some_and(|it| it != "tool_use");
            }
            if line.is_prompt() {
                received.extend(framing::labelled(&String::from_utf8_lossy(&raw)));
            } else if line.r#type == "queue-operation" {
                self.last_queued = framing::labelled(&String::from_utf8_lossy(&raw))
                    .fold(self.last_queued, Ord::max);
            }
            if let Some(mode) = line.permission_mode {
                self.bypass = mode == "bypassPermissions";
            }
            if line.r#type == "assistant" {
                // A quote in a text would be escaped, so this matches only a call.
                let calls =
                    |tool| String::from_utf8_lossy(&raw).contains(&format!("\"name\":\"{tool}\""));
                self.has_edited |= EDITING_TOOLS.into_iter().any(calls);
                self.count(line.message);
            }
        }
        if self.offset > start {
            self.read_subagents();
        }
        if !received.is_empty() {
            make_durable(&self.path);
        }
        received.sort();
        received.dedup();
        received
    }

    /// With those of its subagents.
    pub fn tokens(&self) -> u64 {
        self.tokens + self.subagents.values().map(Self::tokens).sum::<u64>()
    }

    fn read_subagents(&mut self) {
        let files = fs::read_dir(self.path.with_extension("").join("subagents"))
            .into_iter()
            .flatten()
            .flatten();
        for path in files
            .map(|file| file.path())
            .filter(|it| it.extension().is_some_and(|it| it == "jsonl"))
        {
            let subagent = self
                .subagents
                .entry(path.clone())
                .or_insert_with(|| Self::new(path, self.forked_at));
            // A label in a subagent's prompt is no receipt.
            subagent.read_on();
            self.has_edited |= std::mem::take(&mut subagent.has_edited);
        }
    }

    /// The model that the conversation has moved to, if it is not the one that it began with.
    pub fn switched_model(&self) -> Option<String> {
        self.models.clone().and_then(|[first, latest]| (first != latest).then_some(latest))
    }

    fn count(&mut self, Response { id, model, usage, .. }: Response) {
        // Claude Code's own error messages have a name in angle brackets.
        if !model.is_empty() && !model.starts_with('<') {
            let first = self.models.take().map_or(model.clone(), |[first, _]| first);
            self.models = Some([first, model]);
        }
        let kinds = [
            usage.input_tokens,
            usage.output_tokens,
            usage.cache_creation_input_tokens,
            usage.cache_read_input_tokens,
        ];
        let used = kinds.into_iter().flatten().sum();
        if self.last_response.0 == id {
            self.tokens -= self.last_response.1;
        }
        self.tokens += used;
        self.last_response = (id, used);
    }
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
                let label = format!("[paneteam m{id} from bob]");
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
                received.extend(transcript.read_on());
            }
            prop_assert_eq!(received, Vec::from_iter((1..=turns.len() as u64).map(MessageId)));
            prop_assert_eq!(transcript.tokens(), turns.iter().map(|turn| turn.0).sum::<u64>());
        }
    }
}
