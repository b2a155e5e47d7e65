//! Turns the app server's messages about the member's thread into events. This does no I/O.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::relay::OUR_ID_PREFIX;
use super::settings::mode_of;
use super::usage;
use crate::agent::event::AgentEvent;

/// Items that are the model's own words, as opposed to a tool's work.
const NON_TOOL_ITEMS: [&str; 5] =
    ["userMessage", "agentMessage", "reasoning", "plan", "contextCompaction"];

#[derive(Default)]
pub struct Thread {
    pub id: Option<String>,
    /// The id of the interface's pending request to open a thread.
    pub opening: Option<Value>,
    /// The thread is new or has been compacted.
    pub needs_briefing: bool,
    /// The model has called a tool and said nothing since. New input aborts a response, so this is
    /// the time to send mail.
    pub is_at_tool: bool,
    pub is_logged_out: bool,
    last_ended: Value,
    /// The id of each thread's running turn, including subagents' threads.
    pub running_turns: HashMap<String, Value>,
    /// The last reported token total of each thread that is in a turn, including subagents'
    /// threads.
    totals: HashMap<String, Value>,
    /// The files of each edit that is under way.
    edits: HashMap<String, Value>,
}

impl Thread {
    pub fn read(&mut self, message: &Value) -> Vec<AgentEvent> {
        let (params, result) = (&message["params"], &message["result"]);
        let Some(method) = message["method"].as_str() else {
            return self.read_result(&message["id"], result);
        };
        if message.get("id").is_some() {
            let Some((tool, input, is_question)) = self.dialog(method, params) else {
                return Vec::new();
            };
            let key = message["id"].clone();
            return vec![AgentEvent::Asked { key, tool: tool.into(), input, is_question }];
        }
        let thread = string(&params["threadId"]);
        let is_ours = self.id.as_ref() == Some(&thread);
        let event = match method {
            "account/updated" => {
                self.is_logged_out &= params["authMode"].is_null();
                None
            }
            "thread/settings/updated" if is_ours => {
                Some(AgentEvent::Within { mode: mode_of(&params["threadSettings"]) })
            }
            "serverRequest/resolved" => {
                Some(AgentEvent::Answered { key: params["requestId"].clone() })
            }
            "thread/tokenUsage/updated" => {
                let report = &params["tokenUsage"];
                let total = &report["total"]["totalTokens"];
                // Outside a turn, the server repeats an old count.
                let known = self.totals.get_mut(&thread);
                let is_new = known.is_some_and(|it| std::mem::replace(it, total.clone()) != *total);
                let used = usage::used(report).filter(|_| is_new);
                return used.into_iter().chain(is_ours.then(|| usage::context(report))).collect();
            }
            "account/rateLimits/updated" => Some(usage::plan_windows(&params["rateLimits"])),
            "turn/started" => {
                self.running_turns.insert(thread.clone(), params["turn"]["id"].clone());
                self.totals.insert(thread, Value::Null);
                is_ours.then_some(AgentEvent::Working)
            }
            "turn/completed" => {
                self.running_turns.remove(&thread);
                self.totals.remove(&thread);
                is_ours.then(|| self.end(&params["turn"]))
            }
            "item/started" => {
                let item = &params["item"];
                if item["type"] == "fileChange" {
                    self.edits.insert(string(&item["id"]), item["changes"].clone());
                }
                if is_ours {
                    self.is_at_tool = !NON_TOOL_ITEMS.iter().any(|kind| item["type"] == *kind);
                }
                None
            }
            "item/completed" => self.read_item(&params["item"], is_ours),
            _ => None,
        };
        Vec::from_iter(event)
    }

    fn read_result(&mut self, id: &Value, result: &Value) -> Vec<AgentEvent> {
        let thread = &result["thread"];
        if let Some(is_required) = result["requiresOpenaiAuth"].as_bool() {
            self.is_logged_out = is_required && result["account"].is_null();
        }
        // A person may also look into a subagent's thread, which does not make it the member's.
        if self.opening.take_if(|opening| opening == id).is_some()
            && thread.is_object()
            && thread["parentThreadId"].is_null()
        {
            let id = string(&thread["id"]);
            self.needs_briefing |= self.id.replace(id.clone()).as_ref() != Some(&id);
            let entered = AgentEvent::Entered { id, transcript: string(&thread["path"]).into() };
            return [entered, AgentEvent::Within { mode: mode_of(result) }]
                .into_iter()
                .chain((thread["status"]["type"] == "active").then_some(AgentEvent::Working))
                .collect();
        }
        // The answer to our mail comes before the turn is announced.
        let turn = &result["turn"];
        let has_begun = string(id).starts_with(OUR_ID_PREFIX)
            && turn["status"] == "inProgress"
            && turn["id"] != self.last_ended;
        Vec::from_iter(has_begun.then_some(AgentEvent::Working))
    }

    fn read_item(&mut self, item: &Value, is_ours: bool) -> Option<AgentEvent> {
        match item["type"].as_str()? {
            "fileChange" => {
                self.edits.remove(&string(&item["id"]));
                (item["status"] == "completed").then_some(AgentEvent::Edited)
            }
            "userMessage" if is_ours => {
                Some(AgentEvent::Prompted { text: texts(&item["content"]) })
            }
            "agentMessage" | "plan" if is_ours => {
                Some(AgentEvent::Said { text: string(&item["text"]) })
            }
            "contextCompaction" if is_ours => {
                self.needs_briefing = true;
                None
            }
            _ => None,
        }
    }

    fn end(&mut self, turn: &Value) -> AgentEvent {
        (self.last_ended, self.is_at_tool) = (turn["id"].clone(), false);
        match turn["status"].as_str() {
            Some("failed") => AgentEvent::Failed { error: string(&turn["error"]["message"]) },
            Some("interrupted") => AgentEvent::Interrupted,
            _ => AgentEvent::Ended,
        }
    }

    /// Returns the tool and the input that a server request asks about, and whether it needs more
    /// than a yes.
    fn dialog(&self, method: &str, params: &Value) -> Option<(&'static str, Value, bool)> {
        let only = |keys: &[&str]| {
            Value::from_iter(
                keys.iter().map(|key| (*key, params[key].clone())).filter(|(_, it)| !it.is_null()),
            )
        };
        Some(match method {
            "item/commandExecution/requestApproval" => {
                let input = only(&[
                    "command",
                    "cwd",
                    "reason",
                    "additionalPermissions",
                    "networkApprovalContext",
                ]);
                // Codex shows some commands only to a person.
                ("Shell", input, params["kind"] == "humanCommand")
            }
            "item/fileChange/requestApproval" => {
                let changes =
                    self.edits.get(&string(&params["itemId"])).cloned().unwrap_or_default();
                ("Edit", json!({ "file_path": changes[0]["path"], "changes": changes }), false)
            }
            "item/permissions/requestApproval" => {
                ("Permissions", only(&["permissions", "reason"]), true)
            }
            "item/tool/requestUserInput" if params["isBlocking"] != false => {
                ("Question", only(&["questions"]), true)
            }
            "mcpServer/elicitation/request" => ("MCP", only(&["serverName", "message"]), true),
            _ => return None,
        })
    }
}

pub fn texts(content: &Value) -> String {
    content.as_array().into_iter().flatten().filter_map(|part| part["text"].as_str()).collect()
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
