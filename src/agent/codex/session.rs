//! One running Codex, as the runner sees it.

use std::os::fd::BorrowedFd;
use std::path::PathBuf;
use std::process::Command;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Value, json};

use super::protocol::{Thread, texts};
use super::relay::{self, Heard, OURS};
use super::{PROFILE, settings};
use crate::agent::feed::Feed;
use crate::agent::framing::frame;
use crate::agent::turns::{News, Turns};
use crate::agent::{Activity, Adapter, Host, LONGEST_START, Report, Setup, launch, tail};
use crate::model::{Message, MessageId, Need, State, text};
use crate::os::{files, paths};

/// Bytes in a batch.
const ROOM: usize = 100_000;
const BRIEF_AGAIN: Duration = Duration::from_secs(5);
const INJECT: &str = "thread/inject_items";

pub struct Session {
    feed: Feed<Heard>,
    server: Sender<Value>,
    requests: u64,
    thread: Thread,
    turns: Turns,
    instructions: Option<String>,
    /// The thread's file, and how much of it has been read.
    transcript: (PathBuf, u64),
    /// Mail that waits for the model to end its response.
    held: Vec<Message>,
    /// The server's error at our last request, and when to repeat a briefing that it has refused.
    refusal: Option<String>,
    brief_at: Option<Instant>,
    launched: Instant,
    /// Which ended first: the server, or else the interface.
    is_broken: Option<bool>,
}

impl Session {
    pub fn prepare(setup: &Setup<'_>, command: &mut Command) -> Result<Self> {
        let feed = Feed::new(setup.runtime_dir, "codex")?;
        let mut server = launch::command(setup.spec, setup.env)?;
        server.arg("app-server");
        let log = files::write(&setup.member_dir.join("codex.log"), b"")?;
        let server = relay::start(&feed, server, log, settings::overrides(setup, command))?;
        command.arg("--remote").arg(format!("unix://{}", paths::text(feed.socket().to_owned())?));
        if let Some(conversation) =
            setup.conversation.as_ref().filter(|it| (PROFILE.can_resume)(it))
        {
            command.args(["resume", &conversation.id]);
        }
        let (requests, thread, transcript, held, is_broken) = Default::default();
        let (turns, instructions) = (Turns::new(&PROFILE, setup), setup.spec.instructions());
        let launched = Instant::now();
        Ok(Self {
            feed,
            server,
            requests,
            thread,
            turns,
            instructions,
            transcript,
            held,
            refusal: None,
            brief_at: None,
            launched,
            is_broken,
        })
    }

    fn request(&mut self, method: &str, mut params: Value) {
        self.requests += 1;
        params["threadId"] = self.thread.id.clone().into();
        let id = format!("{OURS}{}-{method}", self.requests);
        let _ended = self.server.send(json!({ "id": id, "method": method, "params": params }));
    }

    /// Into the history, since `developer_instructions` would replace the user's own.
    fn brief(&mut self, host: &dyn Host) {
        let more = [Some(settings::TOOLS_NOTE), self.instructions.as_deref()];
        let Some(text) = host.briefing_with(&more) else { return };
        let content = json!([{ "type": "input_text", "text": text }]);
        let item = json!({ "type": "message", "role": "developer", "content": content });
        self.request(INJECT, json!({ "items": [item] }));
        self.thread.needs_briefing = false;
    }

    /// Mail that is refused gets no receipt, and so is sent again.
    fn note_answer(&mut self, message: &Value) {
        let Some(id) = message["id"].as_str().filter(|id| id.starts_with(OURS)) else { return };
        let what = if id.ends_with(INJECT) { "its briefing" } else { "its mail" };
        let error = message["error"]["message"].as_str();
        self.refusal = error.map(|it| format!("Codex has refused {what}: {}", text::line(it, 160)));
        if error.is_some() && id.ends_with(INJECT) {
            self.brief_at = Some(Instant::now() + BRIEF_AGAIN);
        }
    }

    fn send_held(&mut self) {
        let may_go =
            !self.turns.is_busy() || self.thread.is_at_tool || self.held.iter().any(|it| it.urgent);
        if may_go && !self.held.is_empty() {
            let text = frame(&std::mem::take(&mut self.held), ROOM);
            self.request(
                "turn/start",
                json!({ "input": [{ "type": "text", "text": text.trim() }] }),
            );
        }
    }

    fn read_transcript(&mut self) {
        let (path, offset) = &mut self.transcript;
        let mut text = String::new();
        for (raw, line) in tail::lines::<Value>(path, *offset) {
            *offset += raw.len() as u64;
            if line["type"] == "response_item" && line["payload"]["role"] == "user" {
                text += &texts(&line["payload"]["content"]);
            }
        }
        if !text.is_empty() {
            tail::make_durable(path);
            self.turns.hear(News::Saved { text });
        }
    }
}

impl Adapter for Session {
    fn observe(&mut self, host: &dyn Host) -> (Activity, Vec<Report>) {
        for heard in self.feed.drain() {
            match heard {
                Heard::Opening(request) => self.thread.opening = Some(request),
                Heard::InterfaceEnded => drop(self.is_broken.get_or_insert(false)),
                Heard::ServerEnded => drop(self.is_broken.get_or_insert(true)),
                // A server that is left alone interrupts its turn, which no person has done.
                Heard::Server(_) if self.is_broken.is_some() => {}
                Heard::Server(message) => {
                    self.note_answer(&message);
                    for news in self.thread.read(&message) {
                        if let News::Entered { transcript, .. } = &news {
                            self.transcript = (transcript.clone(), 0);
                        }
                        self.turns.hear(news);
                    }
                }
            }
        }
        self.thread.needs_briefing |= self.brief_at.take_if(|it| *it <= Instant::now()).is_some();
        if self.thread.needs_briefing {
            self.brief(host);
        }
        self.send_held();
        self.read_transcript();
        let hindrance = match self.thread.is_logged_out {
            true => Some(Activity::waiting(
                Need::Limit,
                format!("Codex is not logged in; {}, or in its pane", PROFILE.login),
            )),
            false => self
                .thread
                .id
                .is_none()
                .then(|| Activity::starting(PROFILE.title, self.launched + LONGEST_START)),
        };
        let (mut activity, reports) = self.turns.report("app server", hindrance);
        if activity.state == State::Idle {
            activity.reason = self.refusal.clone();
        }
        (activity, reports)
    }

    fn room(&self) -> Option<usize> {
        let Thread { id, opening, is_logged_out, .. } = &self.thread;
        (id.is_some() && opening.is_none() && !is_logged_out).then_some(ROOM)
    }

    fn deliver(&mut self, batch: &[Message]) {
        self.held.extend_from_slice(batch);
        self.send_held();
    }

    fn has_taken(&self, _: MessageId) -> bool {
        self.turns.is_busy()
    }

    fn try_another_route(&mut self) -> bool {
        true
    }

    fn is_broken(&self) -> bool {
        self.is_broken == Some(true)
    }

    fn decide(&mut self, id: &str, allow: bool) {
        if let Some(key) = self.turns.key_of(id) {
            let decision = if allow { "accept" } else { "decline" };
            let _ended = self.server.send(json!({ "id": key, "result": { "decision": decision } }));
        }
    }

    fn watched(&self) -> Vec<PathBuf> {
        Vec::from_iter(Some(self.transcript.0.clone()).filter(|path| path.exists()))
    }

    fn doorbell(&self) -> Option<BorrowedFd<'_>> {
        Some(self.feed.doorbell())
    }

    fn deadline(&self) -> Option<Instant> {
        Some(self.launched + LONGEST_START)
            .filter(|&time| self.thread.id.is_none() && time > Instant::now())
            .or(self.brief_at)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ended = self.server.send(Value::Null);
    }
}
