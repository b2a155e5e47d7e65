//! One request to the model, with what is new in it picked out.

use std::time::Instant;

use serde_json::Value;

use super::Usage;

#[derive(Clone, Debug)]
pub struct Request {
    /// When its last byte arrived, before any parsing.
    pub at: Instant,
    /// The id of the conversation that it comes from.
    pub session: String,
    /// In the form of Anthropic's API, whichever agent it comes from.
    pub body: Value,
    /// All text since the last assistant message, whatever its role, without the tool results.
    pub text: String,
    /// The tool results since the last assistant message.
    pub results: Vec<ToolResult>,
    /// Its input tokens, if the model is [billing](super::Model::start_billing).
    pub usage: Option<Usage>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolResult {
    pub tool: String,
    pub text: String,
    pub is_error: bool,
}

impl Request {
    pub(super) fn new(at: Instant, session: &str, body: Value) -> Self {
        let messages = items(&body["messages"]);
        let last_reply = messages.iter().rposition(|message| message["role"] == "assistant");
        let (history, new) = messages.split_at(last_reply.map_or(0, |index| index + 1));
        let text = join(new.iter().map(|message| text_of(&message["content"])));
        // If a hook has ended the last turn, its results come with the next, and need no answer.
        let is_new_turn = text.contains("hook stopped continuation");
        let results = tool_results(new, history).filter(|_| !is_new_turn).collect();
        Self { at, session: session.into(), body, text, results, usage: None }
    }

    /// All that the model can read: the system prompt and the whole history, tool results too.
    pub fn all_text(&self) -> String {
        let messages = items(&self.body["messages"]);
        let history = messages.iter().flat_map(|message| {
            let results = tool_results(std::slice::from_ref(message), &[]);
            results.map(|result| result.text).chain([text_of(&message["content"])])
        });
        join([text_of(&self.body["system"])].into_iter().chain(history))
    }

    /// The bytes of paneteam's tools, and of its briefing to `member`, which comes before the date.
    #[track_caller]
    pub fn paneteam_bytes(&self, member: &str) -> [usize; 2] {
        let tools = items(&self.body["tools"]).iter().map(Value::to_string);
        let tools = tools.filter(|tool| tool.contains("\"mcp__paneteam__")).map(|tool| tool.len());
        let text = self.all_text();
        let start = text.find(&format!("You are {member}, ")).expect("a briefing");
        let ends = ["Today's date", "# Environment"].map(|next| text[start..].find(next));
        [tools.sum(), ends.into_iter().flatten().min().expect("the briefing's end")]
    }

    /// The input of each call of `tool` that the conversation holds, oldest first.
    pub fn calls(&self, tool: &str) -> Vec<&Value> {
        let calls = blocks(items(&self.body["messages"]), "tool_use");
        calls.filter(|call| call["name"] == tool).map(|call| &call["input"]).collect()
    }

    /// The names of the tools on offer.
    pub fn tools(&self) -> Vec<String> {
        let tools = items(&self.body["tools"]).iter();
        tools.filter_map(|tool| tool["name"].as_str()).map(String::from).collect()
    }
}

/// The results in `messages`, each named after the call in `history` that it answers.
fn tool_results(messages: &[Value], history: &[Value]) -> impl Iterator<Item = ToolResult> {
    blocks(messages, "tool_result").map(|result| {
        let call = blocks(history, "tool_use").find(|call| call["id"] == result["tool_use_id"]);
        ToolResult {
            tool: call.and_then(|call| call["name"].as_str()).unwrap_or_default().into(),
            text: text_of(&result["content"]),
            is_error: result["is_error"] == true,
        }
    })
}

fn blocks<'a>(messages: &'a [Value], kind: &str) -> impl Iterator<Item = &'a Value> {
    let all = messages.iter().flat_map(|message| items(&message["content"]));
    all.filter(move |block| block["type"] == kind)
}

/// Content is either a string or a list of blocks, of which some hold text.
fn text_of(content: &Value) -> String {
    match content.as_str() {
        Some(text) => text.into(),
        None => {
            join(items(content).iter().filter_map(|block| Some(block["text"].as_str()?.into())))
        }
    }
}

pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn join(texts: impl Iterator<Item = String>) -> String {
    texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
}
