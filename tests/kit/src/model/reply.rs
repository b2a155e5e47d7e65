//! What a script has the model say, and its form on the wire.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::Usage;
use crate::http::Outgoing;

/// Each reply reports 10 output tokens and, unless the model is billing, 100 input tokens.
#[derive(Clone, Debug)]
pub struct Reply(pub(super) Kind);

#[derive(Clone, Debug)]
pub(super) enum Kind {
    Text(String),
    Calls(Vec<(String, Value)>),
    Error { status: u16, kind: String, headers: String },
    Overflow,
}

impl Reply {
    /// In a reply, this becomes half of a surrogate pair, which no Rust string can hold.
    pub const LONE_SURROGATE: &str = "LONE-SURROGATE";

    /// Says `text`, which ends the turn.
    pub fn text(text: impl Into<String>) -> Self {
        Self(Kind::Text(text.into()))
    }

    /// Calls a tool. Its result comes in the next request.
    pub fn tool(name: &str, input: Value) -> Self {
        Self::tools(vec![(name, input)])
    }

    /// Calls several tools at once.
    pub fn tools(calls: Vec<(&str, Value)>) -> Self {
        Self(Kind::Calls(calls.into_iter().map(|(name, input)| (name.into(), input)).collect()))
    }

    /// Fails as the API does, for example with 429 and `rate_limit_error`, and asks for no retry.
    pub fn error(status: u16, kind: &str) -> Self {
        Self(Kind::Error { status, kind: kind.into(), headers: String::new() })
    }

    /// Fails as the API does when a subscription's `five_hour` or `seven_day` window is used up.
    pub fn usage_limit(window: &str, resets_in: Duration) -> Self {
        let reset = (SystemTime::now() + resets_in).duration_since(SystemTime::UNIX_EPOCH);
        let reset = reset.expect("a time after 1970").as_secs().to_string();
        let headers = [("status", "rejected"), ("reset", &reset), ("representative-claim", window)]
            .map(|(name, value)| format!("anthropic-ratelimit-unified-{name}: {value}\r\n"));
        Self(Kind::Error {
            status: 429,
            kind: "rate_limit_error".into(),
            headers: headers.concat(),
        })
    }

    /// Fails as each API does when a conversation is too long for the model.
    pub fn overflow() -> Self {
        Self(Kind::Overflow)
    }

    pub(super) fn render(self, request: &Value, usage: Option<Usage>) -> Outgoing {
        let (content, stop_reason) = match self.0 {
            Kind::Text(text) => (vec![json!({ "type": "text", "text": text })], "end_turn"),
            Kind::Calls(calls) => (calls.into_iter().map(tool_use).collect(), "tool_use"),
            Kind::Overflow => {
                let message = "prompt is too long: 1250000 tokens > 1000000 maximum";
                let error = json!({ "type": "invalid_request_error", "message": message });
                return Outgoing::json(400, &json!({ "type": "error", "error": error }));
            }
            Kind::Error { status, kind, headers } => {
                let error = json!({ "type": kind, "message": "an error from the mock model" });
                let body = json!({ "type": "error", "error": error });
                return Outgoing { headers, ..Outgoing::json(status, &body) };
            }
        };
        let usage = match usage {
            Some(usage) => json!({
                "input_tokens": usage.uncached,
                "cache_read_input_tokens": usage.cache_read,
                "cache_creation_input_tokens": usage.cache_write,
                "output_tokens": 10,
            }),
            None => json!({ "input_tokens": 100, "output_tokens": 10 }),
        };
        let message = json!({
            "type": "message",
            "id": fresh_id("msg"),
            "role": "assistant",
            "model": request["model"],
            "content": content,
            "stop_reason": stop_reason,
            "stop_sequence": null,
            "usage": usage,
        });
        if request["stream"] != true {
            return Outgoing::json(200, &message);
        }
        let frame = |event: Value| {
            format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or_default())
        };
        let body = events(message, content)
            .into_iter()
            .map(frame)
            .collect::<String>()
            .replace(Self::LONE_SURROGATE, r"\\ud83d");
        Outgoing { status: 200, content_type: "text/event-stream", headers: String::new(), body }
    }
}

fn tool_use((name, input): (String, Value)) -> Value {
    json!({ "type": "tool_use", "id": fresh_id("toolu"), "name": name, "input": input })
}

/// The stream that builds `message`: its empty shell, then each block's shell and filling.
fn events(mut message: Value, content: Vec<Value>) -> Vec<Value> {
    let ending = json!({ "stop_reason": message["stop_reason"].take(), "stop_sequence": null });
    message["content"] = json!([]);
    let mut events = vec![json!({ "type": "message_start", "message": message })];
    for (index, mut block) in content.into_iter().enumerate() {
        let delta = if block["type"] == "text" {
            let text = std::mem::replace(&mut block["text"], json!(""));
            json!({ "type": "text_delta", "text": text })
        } else {
            let input = std::mem::replace(&mut block["input"], json!({}));
            json!({ "type": "input_json_delta", "partial_json": input.to_string() })
        };
        events.extend([
            json!({ "type": "content_block_start", "index": index, "content_block": block }),
            json!({ "type": "content_block_delta", "index": index, "delta": delta }),
            json!({ "type": "content_block_stop", "index": index }),
        ]);
    }
    events.push(json!({ "type": "message_delta", "delta": ending, "usage": message["usage"] }));
    events.push(json!({ "type": "message_stop" }));
    events
}

pub(super) fn fresh_id(prefix: &str) -> String {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    format!("{prefix}_{:024}", NEXT.fetch_add(1, Ordering::Relaxed))
}
