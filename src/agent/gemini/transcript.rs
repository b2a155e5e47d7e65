//! Follows a conversation's file for what no hook reports: tokens, calls, errors and Esc.
//!
//! Gemini CLI takes a prompt out of the conversation again if its request fails or is cancelled. So
//! mail counts as saved only once the model has responded to it.

use std::collections::HashSet;
use std::mem::take;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::agent::event::AgentEvent;
use crate::agent::json_lines;
use crate::agent::labels::LABEL;
use crate::agent::saved_text::text_of;
use crate::model::{Spending, ToolCall, Usage};

/// How a hook's context starts. Gemini CLI escapes the brackets in what a hook gives it.
const CONTEXT: &str = "<hook_context>";

#[derive(Default)]
pub struct Transcript {
    pub path: PathBuf,
    offset: u64,
    /// The context that hooks have added since the last response.
    unanswered: String,
    /// A response is written anew each time that one of its tool calls moves on.
    last_response: Value,
    /// The ids of the calls whose results have been reported.
    returned_calls: HashSet<Value>,
    /// Gemini CLI has removed messages, which may have included the briefing.
    pub was_rewritten: bool,
}

impl Transcript {
    /// Reads the existing lines, and returns only their receipts for mail.
    pub fn open(path: PathBuf) -> (Self, Vec<AgentEvent>) {
        let mut transcript = Self { path, ..Self::default() };
        let mut events = transcript.read_new();
        events.retain(|event| matches!(event, AgentEvent::Saved { .. }));
        (transcript, events)
    }

    pub fn read_new(&mut self) -> Vec<AgentEvent> {
        let mut events = Vec::new();
        for (raw, line) in json_lines::lines::<Value>(&self.path, self.offset) {
            self.offset += raw.len() as u64;
            self.read(&line, &mut events);
        }
        if events.iter().any(|event| matches!(event, AgentEvent::Saved { .. })) {
            json_lines::make_durable(&self.path);
        }
        events
    }

    fn read(&mut self, line: &Value, events: &mut Vec<AgentEvent>) {
        let words = line["content"].as_str().unwrap_or_default();
        events.extend(
            line["toolCalls"].as_array().into_iter().flatten().filter_map(|it| self.read_call(it)),
        );
        match line["type"].as_str() {
            Some("user") => {
                let parts = line["content"].as_array().into_iter().flatten().map(Value::to_string);
                let is_goal = |text: &&str| text.starts_with(LABEL) && !text.contains(CONTEXT);
                self.unanswered.extend(line["content"][0]["text"].as_str().filter(is_goal));
                self.unanswered
                    .extend(parts.filter_map(|it| Some(it.rsplit_once(CONTEXT)?.1.to_owned())));
            }
            Some("gemini") if line["id"] != self.last_response => {
                self.last_response = line["id"].clone();
                events.extend(spent(&line["tokens"]).map(AgentEvent::Used));
                let text = take(&mut self.unanswered);
                events.extend((!text.is_empty()).then_some(AgentEvent::Saved { text }));
            }
            Some("error") if words.starts_with("[API Error") => {
                events.push(AgentEvent::Failed { error: words.into() })
            }
            // Gemini CLI makes no request that it expects to be too long.
            Some("info") if words.contains("might exceed the context window") => {
                events.push(AgentEvent::Failed { error: words.into() })
            }
            Some("info") if words.starts_with("Request cancelled") => {
                events.push(AgentEvent::Interrupted)
            }
            _ if ["/$rewindTo", "/$patch/removeIds", "/$set/messages"]
                .iter()
                .any(|it| line.pointer(it).is_some()) =>
            {
                (self.was_rewritten, self.unanswered) = (true, String::new());
            }
            _ => {}
        }
    }

    fn read_call(&mut self, call: &Value) -> Option<AgentEvent> {
        let response = call.pointer("/result/0/functionResponse/response")?;
        if !self.returned_calls.insert(call["id"].clone()) {
            return None;
        }
        let result = text_of(response.get("output").or(response.get("error")).unwrap_or(response));
        // Mail that a hook has added is no part of the result.
        let result = result.split(CONTEXT).next().unwrap_or_default().trim_end();
        Some(AgentEvent::Called(ToolCall::new(
            &text_of(&call["name"]),
            call["args"].clone(),
            result,
        )))
    }
}

/// Gemini CLI counts cached input as input too, and thoughts apart from output.
fn spent(tokens: &Value) -> Option<Spending> {
    let count = |name: &str| tokens[name].as_u64();
    let usage = Usage {
        input: count("input").map(|it| it.saturating_sub(count("cached").unwrap_or(0))),
        output: count("output").map(|it| it.saturating_add(count("thoughts").unwrap_or(0))),
        cache_read: count("cached"),
        cache_write: None,
    };
    Some(Spending { tokens: count("total")?, usage, cost: None })
}

/// Gemini CLI cannot resume a conversation that has no response.
pub fn has_response(transcript: &Path) -> bool {
    json_lines::lines::<Value>(transcript, 0).any(|(_, line)| line["type"] == "gemini")
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::agent::labels::Labels;
    use crate::model::properties::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn only_mail_that_a_hook_added_and_the_model_answered_is_saved(answered in vec(any::<bool>(), 1..8)) {
            let (mut transcript, mut events) = (Transcript::default(), Vec::new());
            for (id, &is_answered) in answered.iter().enumerate() {
                let text = format!("[paneteam m99 from a quote] (run abc) {CONTEXT}[paneteam m{id} from lead] (run abc)");
                transcript.read(&json!({ "type": "user", "content": [{ "text": text }] }), &mut events);
                let next = if is_answered { json!({ "type": "gemini", "id": id }) } else { json!({ "$rewindTo": id }) };
                transcript.read(&next, &mut events);
            }
            let saved = events.iter().flat_map(|it| if let AgentEvent::Saved { text } = it { Labels::of_run("abc").find(text).collect() } else { Vec::new() });
            prop_assert!(saved.map(|id| id.0 as usize).eq((0..answered.len()).filter(|&id| answered[id])));
        }
    }
}
