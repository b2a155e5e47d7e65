//! The adapter for one running Codex, which it follows through the app server's messages.

use std::collections::{HashMap, HashSet};
use std::os::fd::BorrowedFd;
use std::path::PathBuf;
use std::process::Command;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Value, json};

use super::commands::CommandWatcher;
use super::hook::{self, HookState};
use super::protocol::{Thread, texts};
use super::relay::{self, OUR_ID_PREFIX, RelayEvent};
use super::sandbox::Sandbox;
use super::settings;
use crate::agent::adapter::START_TIMEOUT;
use crate::agent::event::AgentEvent;
use crate::agent::hook_call::HookCall;
use crate::agent::open_calls::OpenCalls;
use crate::agent::profile::Profile;
use crate::agent::socket::AgentSocket;
use crate::agent::tool_guard::ToolGuard;
use crate::agent::turns::TurnTracker;
use crate::agent::{Activity, Adapter, Host, Report, Setup, json_lines};
use crate::model::{Conversation, Message, MessageId, Need, PermissionMode, PromptAnswer, Route};
use crate::os::{files, paths};

const BATCH_BYTES: usize = 100_000;
const LIST_HOOKS: &str = "hooks/list";
const BRIEF_AGAIN: Duration = Duration::from_secs(5);
const INTERRUPT: &str = "turn/interrupt";

pub struct Session {
    agent_socket: AgentSocket<RelayEvent>,
    hook_socket: AgentSocket<RelayEvent>,
    tool_guard: ToolGuard,
    hook_state: HookState,
    /// The member must get no work without our hook.
    needs_hook: bool,
    commands: CommandWatcher,
    /// It has a temporary folder, which lasts as long as the program.
    _sandbox: Option<Sandbox>,
    server: Sender<Value>,
    requests: u64,
    /// The ids of our unanswered requests that carry a briefing.
    briefing_requests: HashSet<String>,
    /// The ids of those that carry the reason for a denial, each with the dialog to decline once
    /// the reason is in the history. All our other requests carry mail.
    denial_requests: HashMap<String, Value>,
    thread: Thread,
    turns: TurnTracker,
    instructions: Option<String>,
    /// The thread's file, and how much of it has been read.
    transcript: (PathBuf, u64),
    open_calls: OpenCalls,
    /// Mail that waits for the model to end its response.
    held: Vec<Message>,
    refused_briefing: Option<RefusedBriefing>,
    launched: Instant,
    ended_first: Option<Side>,
}

struct RefusedBriefing {
    error: String,
    /// This is `None` once the briefing has been sent again.
    again_at: Option<Instant>,
}

#[derive(PartialEq)]
enum Side {
    Interface,
    Server,
}

/// A thread that nothing was added to has no file.
pub fn can_resume(conversation: &Conversation) -> bool {
    conversation.transcript.exists()
}

pub fn start(
    profile: &'static Profile,
    setup: &Setup<'_>,
    command: &mut Command,
) -> Result<Box<dyn Adapter>> {
    let agent_socket = AgentSocket::new(setup.runtime_dir)?;
    let mut server = setup.env.command(command.get_program().as_ref());
    let mut hook_socket = agent_socket.sibling("hook")?;
    hook_socket.keep_listening(|stream, sender| {
        if let Some((call, hook)) = HookCall::receive(stream) {
            sender.send(RelayEvent::Hook(call, hook));
        }
    })?;
    let hooks = hook::definition(command.get_args().filter_map(|arg| arg.to_str()))?;
    hook::configure(server.args(command.get_args()), &hooks, setup.paneteam, hook_socket.path());
    server.arg("app-server").current_dir(&setup.spec.folder);
    let sandbox = setup.spec.sandbox.then(|| Sandbox::new(setup)).transpose()?;
    let mut overrides = settings::overrides(setup, command);
    overrides["config"][hook::KEY] = serde_json::to_value(hooks)?;
    sandbox.iter().for_each(|sandbox| settings::merge(&mut overrides, &sandbox.overrides()));
    let log = files::write(&setup.member_dir.join("codex.log"), b"")?;
    let needs_hook = setup.confinement.must_check_edits;
    let server = relay::start(&agent_socket, server, log, overrides, needs_hook)?;
    command.arg("--remote").arg(format!("unix://{}", paths::text(agent_socket.path().to_owned())?));
    if let Some(conversation) = setup.conversation.as_ref().filter(|it| can_resume(it)) {
        command.args(["resume", &conversation.id]);
    }
    Ok(Box::new(Session {
        agent_socket,
        hook_socket,
        tool_guard: ToolGuard::new(profile, setup.spec),
        hook_state: HookState::Unknown,
        needs_hook,
        commands: CommandWatcher::default(),
        _sandbox: sandbox,
        server,
        requests: 0,
        briefing_requests: HashSet::new(),
        denial_requests: HashMap::new(),
        thread: Thread::default(),
        turns: TurnTracker::new(profile, setup),
        instructions: setup.spec.instructions(),
        transcript: (PathBuf::new(), 0),
        open_calls: OpenCalls::default(),
        held: Vec::new(),
        refused_briefing: None,
        launched: Instant::now(),
        ended_first: None,
    }))
}

impl Session {
    /// Returns the request's id.
    fn request(&mut self, method: &str, mut params: Value) -> String {
        self.requests += 1;
        if params["threadId"].is_null() {
            params["threadId"] = self.thread.id.clone().into();
        }
        let id = format!("{OUR_ID_PREFIX}{}-{method}", self.requests);
        let _ended = self.server.send(json!({ "id": id, "method": method, "params": params }));
        id
    }

    /// Adds the briefing to the history, since `developer_instructions` would replace the user's
    /// own.
    fn brief(&mut self, host: &dyn Host) {
        let more = [Some(settings::TOOLS_NOTE), self.instructions.as_deref()];
        let Some(text) = host.briefing_with(&more) else { return };
        let id = self.add_to_history(&text);
        self.briefing_requests.insert(id);
        self.thread.needs_briefing = false;
    }

    /// Returns the request's id.
    fn add_to_history(&mut self, text: &str) -> String {
        let content = json!([{ "type": "input_text", "text": text }]);
        let item = json!({ "type": "message", "role": "developer", "content": content });
        self.request("thread/inject_items", json!({ "items": [item] }))
    }

    fn answer_dialog(&self, key: &Value, decision: &str) {
        let _ended = self.server.send(json!({ "id": key, "result": { "decision": decision } }));
    }

    /// Takes note if `message` answers a request of ours.
    fn note_answer(&mut self, message: &Value) {
        let Some(id) = message["id"].as_str().filter(|id| id.starts_with(OUR_ID_PREFIX)) else {
            return;
        };
        if id.ends_with(LIST_HOOKS) {
            return;
        }
        let error = message["error"]["message"].as_str().map(str::to_owned);
        if self.briefing_requests.remove(id) {
            let again_at = Some(Instant::now() + BRIEF_AGAIN);
            self.refused_briefing = error.map(|error| RefusedBriefing { error, again_at });
        } else if let Some(key) = self.denial_requests.remove(id) {
            error.inspect(|error| tracing::warn!("Codex has refused a denial's reason: {error}"));
            self.answer_dialog(&key, "decline");
        } else if !id.ends_with(INTERRUPT) {
            self.turns
                .apply(error.map_or(AgentEvent::Accepted, |error| AgentEvent::Refused { error }));
        }
    }

    /// Follows whether our hook would run. The interface lists the hooks when it starts, and the
    /// user's answer is a write to the settings, after which we list them again.
    fn follow_hook_state(&mut self, result: &Value) {
        let state = &mut self.hook_state;
        *state = HookState::listed_in(result).unwrap_or(*state);
        let has_opened = *state == HookState::Unknown && result["thread"].is_object();
        if has_opened || result["filePath"].is_string() {
            let id = format!("{OUR_ID_PREFIX}{LIST_HOOKS}");
            let _ended = self.server.send(json!({ "id": id, "method": LIST_HOOKS, "params": {} }));
        }
    }

    /// Returns what keeps Codex from its prompt, if anything does.
    fn blocker(&self) -> Option<Activity> {
        if self.thread.is_logged_out {
            let reason =
                format!("Codex is not logged in; {}, or in its pane", self.turns.profile.login);
            Some(Activity::waiting(Need::Limit, reason))
        } else if let Some(waiting) = self.hook_state.blocker().filter(|_| self.needs_hook) {
            Some(waiting)
        } else if self.thread.id.is_none()
            || (self.needs_hook && self.hook_state == HookState::Unknown)
        {
            Some(Activity::starting(&self.turns.late_start, self.launched + START_TIMEOUT))
        } else {
            None
        }
    }

    fn send_held(&mut self) {
        let may_go =
            !self.turns.is_busy() || self.thread.is_at_tool || self.held.iter().any(|it| it.urgent);
        if may_go && !self.held.is_empty() {
            let text = self.turns.labels.frame(&std::mem::take(&mut self.held), BATCH_BYTES);
            self.turns.note_batch_sent();
            self.request(
                "turn/start",
                json!({ "input": [{ "type": "text", "text": text.trim() }] }),
            );
        }
    }

    fn read_transcript(&mut self) {
        let (path, offset) = &mut self.transcript;
        let mut text = String::new();
        for (raw, line) in json_lines::lines::<Value>(path, *offset) {
            *offset += raw.len() as u64;
            if line["type"] == "response_item" && line["payload"]["role"] == "user" {
                text += &texts(&line["payload"]["content"]);
            }
            if line["type"] == "response_item" {
                self.turns.apply_all(read_call(&mut self.open_calls, &line["payload"]));
            }
        }
        if !text.is_empty() {
            json_lines::make_durable(path);
            self.turns.apply(AgentEvent::Saved { text });
        }
    }
}

/// Calls are read from the thread's file, since the server does not report one that it refuses.
fn read_call(open_calls: &mut OpenCalls, item: &Value) -> Option<AgentEvent> {
    let input = match item["type"].as_str()? {
        "function_call" => {
            let parsed = item["arguments"].as_str().and_then(|it| serde_json::from_str(it).ok());
            parsed.unwrap_or_else(|| item["arguments"].clone())
        }
        "custom_tool_call" => item["input"].clone(),
        "function_call_output" | "custom_tool_call_output" => {
            return open_calls.close(&item["call_id"], &item["output"]);
        }
        _ => return None,
    };
    open_calls.open(&item["call_id"], &item["name"], input);
    None
}

impl Adapter for Session {
    fn observe(&mut self, host: &dyn Host) -> (Activity, Vec<Report>) {
        self.hook_socket.restore_if_removed();
        for event in self.agent_socket.drain() {
            match event {
                RelayEvent::Opening(request) => self.thread.opening = Some(request),
                RelayEvent::Hook(call, waiting) => {
                    hook::answer(&call, waiting, &self.tool_guard, host)
                }
                RelayEvent::InterfaceEnded => drop(self.ended_first.get_or_insert(Side::Interface)),
                RelayEvent::ServerEnded => drop(self.ended_first.get_or_insert(Side::Server)),
                // The server interrupts its turn when the interface ends. That must not count as
                // the user's Esc.
                RelayEvent::Server(_) if self.ended_first.is_some() => {}
                RelayEvent::Server(message) => {
                    self.note_answer(&message);
                    self.follow_hook_state(&message["result"]);
                    self.commands.read(&message, self.hook_state, host);
                    for event in self.thread.read(&message) {
                        if let AgentEvent::Entered { transcript, .. } = &event {
                            self.transcript = (transcript.clone(), 0);
                        }
                        if let AgentEvent::Within { mode } = event {
                            // Our `plan` reads back as `dontAsk`, since both are read-only and never ask.
                            let has_left = mode > PermissionMode::DontAsk;
                            self.turns.apply(AgentEvent::PlanMode { has_left });
                        }
                        self.turns.apply(event);
                    }
                }
            }
        }
        if let Some(RefusedBriefing { again_at, .. }) = &mut self.refused_briefing {
            self.thread.needs_briefing |= again_at.take_if(|it| *it <= Instant::now()).is_some();
        }
        if self.thread.needs_briefing {
            self.brief(host);
        }
        self.send_held();
        self.read_transcript();
        let (mut activity, reports) = self.turns.report(Some(Route::AppServer), self.blocker());
        let has_ended = reports.iter().any(|report| matches!(report, Report::TurnEnded(_)));
        if self.commands.must_save(self.hook_state, activity.mid_turn, has_ended) {
            host.before_unseen_commands();
        }
        if let Some(RefusedBriefing { error, .. }) = &self.refused_briefing {
            activity
                .reason
                .get_or_insert_with(|| self.turns.profile.refusal("its briefing", error));
        }
        (activity, reports)
    }

    fn capacity(&self) -> Option<usize> {
        let Thread { id, opening, is_logged_out, .. } = &self.thread;
        let is_checked = !self.needs_hook || self.hook_state == HookState::Active;
        (id.is_some() && opening.is_none() && !is_logged_out && is_checked).then_some(BATCH_BYTES)
    }

    fn deliver(&mut self, batch: &[Message]) {
        self.held.extend_from_slice(batch);
        self.send_held();
    }

    fn has_taken(&self, _: MessageId) -> bool {
        self.turns.has_taken_mail()
    }

    fn interrupt(&mut self, _: &dyn Host) -> bool {
        for (thread, turn) in self.thread.running_turns.clone() {
            self.request(INTERRUPT, json!({ "threadId": thread, "turnId": turn }));
        }
        !self.thread.running_turns.is_empty()
    }

    fn take_back_mail(&mut self) -> Vec<Message> {
        std::mem::take(&mut self.held)
    }

    fn is_broken(&self) -> bool {
        self.ended_first == Some(Side::Server)
    }

    /// Codex's answer to a dialog has no room for a reason, so that goes into the history first.
    fn decide(&mut self, id: &str, answer: &PromptAnswer) {
        let Some(key) = self.turns.key_of(id).cloned() else { return };
        let Some(denial) = answer.denial() else { return self.answer_dialog(&key, "accept") };
        let request = self.add_to_history(&denial);
        self.denial_requests.insert(request, key);
    }

    fn watched(&self) -> Vec<PathBuf> {
        Vec::from_iter(Some(self.transcript.0.clone()).filter(|path| path.exists()))
    }

    fn readable_fd(&self) -> Option<BorrowedFd<'_>> {
        Some(self.agent_socket.readable_fd())
    }

    fn deadline(&self) -> Option<Instant> {
        if self.commands.is_due(self.hook_state, self.turns.is_busy()) {
            return Some(Instant::now());
        }
        Some(self.launched + START_TIMEOUT)
            .filter(|&time| self.thread.id.is_none() && time > Instant::now())
            .or_else(|| self.refused_briefing.as_ref()?.again_at)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ended = self.server.send(Value::Null);
    }
}
