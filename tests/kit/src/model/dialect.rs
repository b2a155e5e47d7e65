//! The APIs of the other agents, to and from the form of Anthropic's. So one script
//! serves all agents, and calls `Bash`, `Write` and the team's tools by Claude Code's names.

use serde_json::{Value, json};

use super::Reply;
use super::chat_agent::ChatAgent;
use super::reply::{Kind, fresh_id};
use crate::http::Outgoing;

const TEAM: &str = "mcp__paneteam__";

#[derive(Clone, Copy)]
pub(super) enum Dialect {
    /// OpenAI's Responses API.
    Codex,
    /// OpenAI's Chat Completions API.
    Chat(ChatAgent),
    Gemini,
}

impl Dialect {
    pub fn of(path: &str) -> Option<Self> {
        match path {
            "/v1/responses" => Some(Self::Codex),
            _ if path.ends_with("/chat/completions") => ChatAgent::of(path).map(Self::Chat),
            _ => path.ends_with("enerateContent").then_some(Self::Gemini),
        }
    }

    pub fn read(self, path: &str, body: &Value) -> Value {
        let (history, tools) = match self {
            // Only a thread that finds a title asks for a format.
            Self::Codex if body["text"]["format"].is_object() => (&body["input"], Value::Null),
            Self::Codex => {
                (&body["input"], body.get("tools").unwrap_or(&body["input"][0]["tools"]).clone())
            }
            Self::Chat(_) => (
                &body["messages"],
                items(&body["tools"]).map(|it| it["function"].clone()).collect(),
            ),
            Self::Gemini => (&body["contents"], body["tools"][0]["functionDeclarations"].clone()),
        };
        let in_path = path.rsplit('/').next().and_then(|last| last.split(':').next());
        json!({
            "model": body["model"].as_str().or(in_path),
            "system": body["systemInstruction"]["parts"],
            "messages": Value::from_iter(items(history).map(|it| self.message(it))),
            "tools": tools,
        })
    }

    fn message(self, it: &Value) -> Value {
        let call = |id: &Value, name: &Value| json!({ "type": "tool_use", "id": id, "name": name });
        let result = |id: &Value, content: &Value| json!({ "type": "tool_result", "tool_use_id": id, "content": content });
        let (role, content) = match (self, it["type"].as_str(), it["role"].as_str()) {
            (_, Some("function_call" | "custom_tool_call"), _) => {
                ("assistant", json!([call(&it["call_id"], &it["name"])]))
            }
            (_, Some("function_call_output" | "custom_tool_call_output"), _) => {
                ("user", json!([result(&it["call_id"], &it["output"])]))
            }
            (_, _, Some("tool")) => ("user", json!([result(&it["tool_call_id"], &it["content"])])),
            (Self::Chat(_), ..) if it["tool_calls"].is_array() => (
                "assistant",
                items(&it["tool_calls"])
                    .map(|it| call(&it["id"], &it["function"]["name"]))
                    .collect(),
            ),
            (Self::Gemini, _, role) => {
                let blocks = items(&it["parts"]).flat_map(|part| {
                    match (&part["functionCall"], &part["functionResponse"]) {
                        (Value::Null, Value::Null) => vec![part.clone()],
                        (it, Value::Null) => vec![call(&it["id"], &it["name"])],
                        // What a hook adds to a result is text like any other.
                        (_, it) => {
                            let words = it["response"]["output"]
                                .as_str()
                                .or(it["response"]["error"].as_str())
                                .unwrap_or_default();
                            let (output, added) =
                                words.split_once("<hook_context>").unwrap_or((words, ""));
                            vec![result(&it["id"], &output.into()), json!({ "text": added })]
                        }
                    }
                });
                (if role == Some("model") { "assistant" } else { "user" }, blocks.collect())
            }
            (_, _, role) => (role.unwrap_or("user"), it["content"].clone()),
        };
        json!({ "role": role, "content": content })
    }

    pub fn write(self, path: &str, Reply(kind): Reply) -> Outgoing {
        let (text, calls) = match kind {
            Kind::Text(text) => (Some(text), Vec::new()),
            Kind::Calls(calls) => {
                (None, calls.into_iter().map(|(name, input)| self.call(&name, input)).collect())
            }
            Kind::Overflow => return self.overflow(),
            Kind::Error { status, kind, .. } => {
                return Outgoing::json(
                    status,
                    &json!({ "error": { "code": status, "message": kind } }),
                );
            }
        };
        let events = match self {
            Self::Codex => {
                let said = text.map(|text| json!({ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": text }] }));
                let done = |item| json!({ "type": "response.output_item.done", "item": item });
                let usage =
                    json!({ "input_tokens": 100, "output_tokens": 10, "total_tokens": 110 });
                let end = json!({ "type": "response.completed", "response": { "id": fresh_id("resp"), "usage": usage } });
                said.into_iter().chain(calls).map(done).chain([end]).collect()
            }
            Self::Chat(_) => {
                let reason = if text.is_some() { "stop" } else { "tool_calls" };
                let numbered = |(index, call)| json!({ "index": index, "id": fresh_id("call"), "type": "function", "function": call });
                let delta = json!({ "content": text, "tool_calls": Value::from_iter(calls.iter().enumerate().map(numbered)) });
                let usage = json!({ "prompt_tokens": 100, "completion_tokens": 10 });
                vec![
                    json!({ "choices": [{ "index": 0, "delta": delta, "finish_reason": reason }], "usage": usage }),
                ]
            }
            Self::Gemini => {
                let parts = Value::from_iter(
                    text.map(|text| json!({ "text": text })).into_iter().chain(calls),
                );
                // Gemini CLI compresses a conversation only if that makes it smaller than the prompt.
                let usage = json!({ "promptTokenCount": 30_000, "candidatesTokenCount": 10, "totalTokenCount": 110 });
                let candidate = json!({ "content": { "role": "model", "parts": parts }, "finishReason": "STOP" });
                vec![json!({ "candidates": [candidate], "usageMetadata": usage })]
            }
        };
        if path.ends_with(":generateContent") {
            return Outgoing::json(200, &events[0]);
        }
        let body = events
            .iter()
            .map(|event| format!("data: {event}\n\n"))
            .collect::<String>()
            .replace(Reply::LONE_SURROGATE, r"\ud83d");
        Outgoing { status: 200, content_type: "text/event-stream", headers: String::new(), body }
    }

    fn overflow(self) -> Outgoing {
        let message = match self {
            Self::Gemini => {
                "The input token count (1250000) exceeds the maximum number of tokens allowed (1048576)."
            }
            _ => "Your input exceeds the context window of this model.",
        };
        let error = |code: Value| json!({ "error": { "code": code, "message": message } });
        match self {
            Self::Codex => {
                let event = json!({ "type": "response.failed", "response": error("context_length_exceeded".into()) });
                Outgoing {
                    status: 200,
                    content_type: "text/event-stream",
                    headers: String::new(),
                    body: format!("data: {event}\n\n"),
                }
            }
            Self::Chat(_) => Outgoing::json(400, &error("context_length_exceeded".into())),
            Self::Gemini => Outgoing::json(400, &error(400.into())),
        }
    }

    /// A `Bash` call with a `description` asks Codex to run it outside its sandbox.
    fn call(self, name: &str, input: Value) -> Value {
        let ours = name.strip_prefix(TEAM);
        let (name, input) = match (self, name, ours) {
            (Self::Codex, _, Some(tool)) => (tool.into(), input),
            (Self::Chat(agent), ..) => agent.call(name, ours, input),
            (Self::Gemini, _, Some(tool)) => (format!("mcp_paneteam_{tool}"), input),
            (Self::Codex, "Bash", _) => {
                let rights = input.get("description").map(|_| "require_escalated");
                let mut call =
                    json!({ "cmd": input["command"], "justification": input["description"] });
                rights.into_iter().for_each(|it| call["sandbox_permissions"] = it.into());
                ("exec_command".into(), call)
            }
            (Self::Codex, "Write", _) => {
                let [file, line] =
                    ["file_path", "content"].map(|it| input[it].as_str().unwrap_or_default());
                let patch =
                    format!("*** Begin Patch\n*** Add File: {file}\n+{line}\n*** End Patch");
                return json!({ "type": "custom_tool_call", "call_id": fresh_id("call"), "name": "apply_patch", "input": patch });
            }

            (Self::Gemini, "Bash", _) => ("run_shell_command".into(), input),

            (Self::Gemini, "Write", _) => ("write_file".into(), input),
            _ => (name.to_owned(), input),
        };
        match self {
            Self::Codex => json!({
                "type": "function_call", "call_id": fresh_id("call"), "name": name, "arguments": input.to_string(),
                "namespace": ours.map(|_| "mcp__paneteam"),
            }),
            Self::Chat(_) => json!({ "name": name, "arguments": input.to_string() }),
            Self::Gemini => json!({ "functionCall": { "name": name, "args": input } }),
        }
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
