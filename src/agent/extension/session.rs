//! One running agent, as the runner sees it through its extension.

use std::io::{BufRead, BufReader};
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::agent::adapter::{RECEIPT_TIMEOUT, SLOW_START_TIMEOUT, START_TIMEOUT, TOOL_TIMEOUT};
use crate::agent::event::AgentEvent;
use crate::agent::profile::Profile;
use crate::agent::socket::{AgentSocket, EventSender, line_writer};
use crate::agent::tool_guard::ToolGuard;
use crate::agent::turns::TurnTracker;
use crate::agent::{Activity, Adapter, Host, Report, Setup, json, json_lines};
use crate::model::{ConversationSize, Message, MessageId, Need, PromptAnswer, Route};

const BATCH_BYTES: usize = 100_000;
/// Until the extension is ready, the screen is read this often for a dialog.
const SCREEN_INTERVAL: Duration = Duration::from_secs(1);

enum Connection {
    /// The extension has been loaded, as it may be again after a login or a change of settings.
    Opened(Sender<Value>),
    Line(Line),
    Closed,
}

/// `runner.mjs` describes each of these.
#[derive(Deserialize)]
#[serde(untagged)]
enum Line {
    AgentEvent(AgentEvent),
    Question { ask: u64, question: Question },
    Notice(Notice),
}

#[derive(Deserialize)]
#[serde(tag = "about", rename_all = "camelCase")]
enum Question {
    Tool { tool: String, files: Vec<String> },
    Command { command: String },
    Briefing,
    Screen,
}

#[derive(Deserialize)]
#[serde(tag = "notice", rename_all = "camelCase")]
enum Notice {
    Ready { clears: bool },
    Blocked { reason: Option<String> },
    CommandEnded,
    Request { tokens: u64 },
}

pub struct Session {
    /// What the extension is told first. An agent's `start` may add to it.
    pub settings: Value,
    /// Names the dialog that this screen shows before the extension is loaded, and says what to do.
    pub opening_dialog: Option<fn(&str) -> Option<String>>,
    /// Tells a draft on the screen, for an agent whose new conversation clears it.
    pub shows_draft: Option<fn(&str) -> bool>,
    socket: AgentSocket<Connection>,
    orders: Option<Sender<Value>>,
    /// An old connection may close after the new one has opened.
    connections: usize,
    turns: TurnTracker,
    tool_guard: ToolGuard,
    instructions: Option<String>,
    /// This is set from when the extension is due until it is ready.
    late_at: Option<Instant>,
    start_timeout: Duration,
    next_screen: Instant,
    /// The opening dialog that the screen shows.
    dialog: Option<String>,
    /// Why the extension says that the agent cannot work until a person has done something.
    blocked: Option<String>,
    /// This is `None` if the extension cannot start a new conversation.
    size: Option<ConversationSize>,
}

impl Session {
    pub fn listen(profile: &'static Profile, setup: &Setup<'_>) -> Result<Self> {
        let (spec, owner) = (setup.spec, Arc::new(OnceLock::new()));
        let mut socket = AgentSocket::new(setup.runtime_dir)?;
        socket.keep_listening(move |stream, sender| {
            let (owner, sender) = (Arc::clone(&owner), Arc::clone(sender));
            std::thread::spawn(move || read_extension(&stream, &owner, &sender));
        })?;
        let tool_guard = ToolGuard::new(profile, spec);
        let settings = json!({
            "paneteam": setup.paneteam,
            "title": format!("{}-{}", setup.team, spec.name),
            "session": setup.conversation.as_ref().map(|conversation| &conversation.id),
            "model": spec.model,
            "toolTimeoutMs": TOOL_TIMEOUT.as_millis(),
            "limitsTools": tool_guard.limits_tools(),
        });
        let is_untested = setup.version.is_some_and(|it| profile.untested_major(it).is_some());
        let start_timeout = if is_untested { START_TIMEOUT } else { SLOW_START_TIMEOUT };
        Ok(Self {
            settings,
            opening_dialog: None,
            shows_draft: None,
            socket,
            orders: None,
            connections: 0,
            turns: TurnTracker::new(profile, setup),
            tool_guard,
            instructions: spec.instructions(),
            late_at: Some(Instant::now() + start_timeout),
            start_timeout,
            next_screen: Instant::now() + SCREEN_INTERVAL,
            dialog: None,
            blocked: None,
            size: None,
        })
    }

    pub fn socket(&self) -> &Path {
        self.socket.path()
    }

    fn send(&self, order: Value) {
        let _ended = self.orders.as_ref().map(|orders| orders.send(order));
    }

    fn await_ready(&mut self) {
        self.late_at = self.late_at.or(Some(Instant::now() + self.start_timeout));
    }

    fn on_line(&mut self, line: Line, host: &dyn Host) {
        match line {
            Line::AgentEvent(event) => {
                if let AgentEvent::Entered { id, .. } = &event
                    && self.settings["session"] != id.as_str()
                {
                    self.settings["session"] = id.as_str().into();
                    self.size = self.size.map(|_| ConversationSize::default());
                }
                if let (AgentEvent::Saved { .. }, Some(it)) = (&event, self.turns.conversation()) {
                    json_lines::make_durable(&it.transcript);
                }
                self.turns.apply(event);
            }
            Line::Question { ask, question } => {
                self.send(json!({ "ask": ask, "answer": self.answer(question, host) }));
            }
            Line::Notice(Notice::Ready { clears }) => {
                (self.late_at, self.dialog, self.blocked) = (None, None, None);
                self.size = clears.then(|| self.size.unwrap_or_default());
            }
            Line::Notice(Notice::Blocked { reason }) => self.blocked = reason,
            Line::Notice(Notice::CommandEnded) => host.after_command(),
            Line::Notice(Notice::Request { tokens }) => {
                self.size.iter_mut().for_each(|size| size.add_request(tokens));
            }
        }
    }

    fn answer(&self, question: Question, host: &dyn Host) -> Option<String> {
        match question {
            Question::Tool { tool, files } => self.tool_guard.refusal(&tool, &files, host),
            Question::Command { command } => host.before_command(&command),
            Question::Briefing => host.briefing_with(&[self.instructions.as_deref()]),
            Question::Screen => host.view_pane().map(|view| view.screen),
        }
    }

    /// Returns what keeps the agent from its prompt.
    fn blocker(&self) -> Option<Activity> {
        let blocked = self
            .blocked
            .as_ref()
            .or(self.dialog.as_ref())
            .map(|reason| Activity::waiting(Need::Dialog, reason));
        blocked.or(self.late_at.map(|due| Activity::starting(&self.turns.late_start, due)))
    }

    /// Returns when to read the screen next, if an opening dialog may be on it.
    fn screen_due(&self) -> Option<Instant> {
        self.late_at.and(self.opening_dialog).map(|_| self.next_screen)
    }

    fn look_for_dialog(&mut self, host: &dyn Host) {
        let Some(name_dialog) = self.opening_dialog else { return };
        let dialog = host.view_pane().and_then(|view| name_dialog(&view.screen));
        if self.dialog.is_some() && dialog.is_none() {
            // The time that a person has taken to answer does not make the agent late.
            self.late_at = Some(Instant::now() + self.start_timeout);
        }
        (self.dialog, self.next_screen) = (dialog, Instant::now() + SCREEN_INTERVAL);
    }
}

/// Reads an extension's lines, the first of which is its agent's pid. An agent that the member starts
/// may load the extension too, and we close its connection.
fn read_extension(stream: &UnixStream, owner: &OnceLock<String>, sender: &EventSender<Connection>) {
    let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
    let (Some(pid), Ok(orders)) = (lines.next(), stream.try_clone()) else { return };
    if *owner.get_or_init(|| pid.clone()) != pid {
        return;
    }
    sender.send(Connection::Opened(line_writer(orders)));
    for line in lines.filter_map(|line| json::parse_or_log(&line, "read the extension's line")) {
        sender.send(Connection::Line(line));
    }
    sender.send(Connection::Closed);
}

impl Adapter for Session {
    fn observe(&mut self, host: &dyn Host) -> (Activity, Vec<Report>) {
        for event in self.socket.drain() {
            match event {
                Connection::Opened(orders) => {
                    (self.orders, self.connections) = (Some(orders), self.connections + 1);
                    self.turns.apply(AgentEvent::Interrupted);
                    self.blocked = None;
                    self.await_ready();
                    self.send(json!({ "settings": self.settings }));
                }
                Connection::Line(line) => self.on_line(line, host),
                Connection::Closed => {
                    self.connections -= 1;
                    if self.connections == 0 {
                        self.orders = None;
                        self.await_ready();
                    }
                }
            }
        }
        if self.screen_due().is_some_and(|due| due <= Instant::now()) {
            self.look_for_dialog(host);
        }
        self.turns.report(Some(Route::Plugin), self.blocker())
    }

    fn capacity(&self) -> Option<usize> {
        (self.late_at.is_none() && self.blocked.is_none()).then_some(BATCH_BYTES)
    }

    fn deliver(&mut self, batch: &[Message]) {
        self.turns.note_batch_sent();
        let mail = self.turns.labels.frame(batch, BATCH_BYTES);
        self.send(json!({ "mail": mail.trim(), "urgent": batch.iter().any(|it| it.urgent) }));
    }

    fn has_taken(&self, _: MessageId) -> bool {
        self.turns.has_taken_mail()
    }

    /// The extension reports a refusal, so we can wait longer otherwise. On a busy machine a first
    /// turn takes many seconds to begin.
    fn receipt_timeout(&self) -> Duration {
        if self.turns.has_refused_mail() { RECEIPT_TIMEOUT } else { 6 * RECEIPT_TIMEOUT }
    }

    fn conversation_size(&self) -> Option<ConversationSize> {
        self.size
    }

    fn would_lose_draft(&mut self, host: &dyn Host) -> bool {
        self.shows_draft.is_some_and(|shows| host.view_pane().is_none_or(|it| shows(&it.screen)))
    }

    fn start_new_conversation(&mut self) {
        self.await_ready();
        self.send(json!({ "clear": true }));
    }

    fn interrupt(&mut self, _: &dyn Host) -> bool {
        self.send(json!({ "interrupt": true }));
        self.orders.is_some()
    }

    fn decide(&mut self, id: &str, answer: &PromptAnswer) {
        if let Some(key) = self.turns.key_of(id) {
            self.send(json!({ "dialog": key, "denial": answer.denial() }));
        }
    }

    fn watched(&self) -> Vec<PathBuf> {
        vec![self.socket.folder()]
    }

    fn readable_fd(&self) -> Option<BorrowedFd<'_>> {
        Some(self.socket.readable_fd())
    }

    fn deadline(&self) -> Option<Instant> {
        self.screen_due().or(self.late_at.filter(|&due| due > Instant::now()))
    }
}

#[test]
fn a_newer_major_version_that_makes_no_contact_is_soon_named() {
    const PROFILE: Profile =
        Profile { title: "Pi", packages: &["pi"], tested: &[[1, 0, 0]], ..Profile::DEFAULTS };
    let scratch = tempfile::tempdir().unwrap();
    let runtime_dir = scratch.path().join("private/run");
    crate::os::paths::create_runtime_dir(&runtime_dir).unwrap();
    let mut session = crate::agent::turns::tests::with_setup(|setup| {
        let setup = Setup { runtime_dir: &runtime_dir, version: Some([9, 0, 0]), ..setup };
        Session::listen(&PROFILE, &setup).unwrap()
    });
    assert_eq!(session.blocker().unwrap().state, crate::model::State::Starting);
    session.late_at = session.deadline().map(|due| due - START_TIMEOUT);
    let Activity { need, reason, .. } = session.blocker().unwrap();
    assert_eq!((need, session.capacity()), (Some(Need::Dialog), None));
    assert!(reason.unwrap().contains("Pi 9.0.0 is newer than"));
}
