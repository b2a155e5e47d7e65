//! The adapter for one running Gemini CLI, which it follows through hooks, the transcript and the
//! screen.

use std::mem::take;
use std::os::fd::BorrowedFd;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::Value;

use super::home;
use super::hook::{self, EDITING_TOOLS, Input, MODE_TOOLS, SUBAGENT_TOOL};
use super::links::Links;
use super::screen::{self, ScreenWatcher};
use super::transcript::Transcript;
use crate::agent::event::AgentEvent;
use crate::agent::hook_call::{HookCall, Purpose, WaitingHook};
use crate::agent::labels::LABEL;
use crate::agent::line_typer::LineTyper;
use crate::agent::profile::Profile;
use crate::agent::socket::AgentSocket;
use crate::agent::tool_guard::ToolGuard;
use crate::agent::turns::TurnTracker;
use crate::agent::{Activity, Adapter, Host, Report, Setup, json};
use crate::model::{MemberSpec, Message, MessageId, PermissionMode, Route, State, text};
use crate::os::{OrLog, files, paths};

const BATCH_BYTES: usize = 30_000;
pub const LINE: &str = "New team mail.";
/// For 40 ms after fast input, Gemini CLI treats Enter as a line break.
const BEFORE_ENTER: Duration = Duration::from_millis(60);
/// Gemini CLI reports this for a turn with no answer, as after an error.
const NO_ANSWER: &str = "[no response text]";
/// The file tells of an error within this time of the hook.
const ERROR_LAG: Duration = Duration::from_millis(500);

pub struct Session {
    agent_socket: AgentSocket<(HookCall, WaitingHook)>,
    turns: TurnTracker,
    transcript: Transcript,
    screen_watcher: ScreenWatcher,
    line_typer: LineTyper,
    tool_guard: ToolGuard,
    instructions: Option<String>,
    needs_briefing: bool,
    /// Mail that waits for a hook to carry it, and mail that the model has not responded to.
    held: Vec<Message>,
    attached: Vec<Message>,
    /// Whether to type the line that starts a turn for the held mail. We type it once, and not
    /// straight after an error.
    should_type: bool,
    /// When a turn with no answer counts as ended, unless an error turns up first.
    ends_at: Option<Instant>,
    /// How many subagents are running. The hooks of their tools look like the main agent's.
    subagents: usize,
    links: Links,
}

pub fn start(
    profile: &'static Profile,
    setup: &Setup<'_>,
    command: &mut Command,
) -> Result<Box<dyn Adapter>> {
    let mut agent_socket = AgentSocket::new(setup.runtime_dir)?;
    agent_socket.keep_listening(|stream, sender| {
        HookCall::receive(stream).into_iter().for_each(|it| sender.send(it))
    })?;
    let tool_guard = ToolGuard::new(profile, setup.spec);
    let links = home::configure(
        command,
        setup,
        &paths::text(agent_socket.path().to_owned())?,
        &tool_guard,
    )?;
    let resumed = setup.conversation.as_ref().filter(|it| (profile.can_resume)(it));
    command.args(resumed.map(|conversation| format!("--resume={}", conversation.id)));
    Ok(Box::new(Session {
        agent_socket,
        turns: TurnTracker::new(profile, setup),
        transcript: Transcript::default(),
        screen_watcher: ScreenWatcher::new(profile, profile.late_start(setup.version)),
        line_typer: LineTyper::new(MemberSpec::ready_pattern(screen::READY)?, LINE, BEFORE_ENTER),
        tool_guard,
        instructions: setup.spec.instructions(),
        needs_briefing: true,
        held: Vec::new(),
        attached: Vec::new(),
        should_type: false,
        ends_at: None,
        subagents: 0,
        links,
    }))
}

impl Session {
    fn answer(&mut self, input: Input, host: &dyn Host) -> Option<Value> {
        match input {
            Input::SessionStart { session_id, transcript_path } => {
                // After a resume, the hook names a file that Gemini CLI will not use.
                let resumed = self.turns.conversation().filter(|it| it.id == session_id);
                let path = resumed.map_or(transcript_path, |it| it.transcript.clone());
                self.enter(session_id, path);
                self.screen_watcher.note_session();
            }
            Input::BeforeAgent { session_id, transcript_path, prompt } => {
                if files::resolve(&transcript_path) != self.transcript.path {
                    self.enter(session_id, transcript_path);
                }
                if self.ends_at.take().is_some() {
                    self.turns.apply(AgentEvent::Ended);
                }
                self.line_typer.reset();
                self.subagents = 0;
                let is_ours = prompt.trim_end().ends_with(LINE);
                self.turns.apply(if is_ours {
                    AgentEvent::Working
                } else {
                    // Only the goal comes as a prompt with a label.
                    let text = Some(prompt).filter(|it| it.starts_with(LABEL)).unwrap_or_default();
                    AgentEvent::Prompted { text }
                });
                return self.attach_mail(host);
            }
            Input::BeforeTool { tool_name: tool, tool_input } => {
                let file = tool_input["file_path"]
                    .as_str()
                    .filter(|_| EDITING_TOOLS.contains(&tool.as_str()));
                if let Some(refusal) = self.tool_guard.refusal(&tool, file.as_slice(), host) {
                    return Some(hook::refusing(&refusal));
                }
                let command = tool_input["command"].as_str().filter(|_| tool == hook::SHELL_TOOL);
                if let Some(refusal) = command.and_then(|it| host.before_command(it)) {
                    return Some(hook::refusing(&refusal));
                }
                if MODE_TOOLS.contains(&tool.as_str()) {
                    let screen = host.view_pane().map(|view| view.screen).unwrap_or_default();
                    let shown = screen::mode(&screen);
                    let has_left = shown.is_some_and(|mode| mode != PermissionMode::Plan);
                    let mode = shown.unwrap_or(PermissionMode::Manual);
                    self.turns.apply_all([
                        AgentEvent::Within { mode },
                        AgentEvent::PlanMode { has_left },
                    ]);
                }
                self.subagents += usize::from(tool == SUBAGENT_TOOL);
            }
            Input::AfterTool { tool_name: tool } => {
                if tool == hook::SHELL_TOOL {
                    host.after_command();
                }
                if EDITING_TOOLS.contains(&tool.as_str()) {
                    self.turns.apply(AgentEvent::Edited);
                }
                self.subagents = self.subagents.saturating_sub(usize::from(tool == SUBAGENT_TOOL));
                // This hook also runs for a tool that Esc has ended, whose result no model sees.
                if self.subagents == 0 && self.turns.is_busy() {
                    return self.attach_mail(host);
                }
            }
            Input::Notification { message, details } => {
                self.screen_watcher.note_prompt(&message, &details)
            }
            Input::AfterAgent { prompt_response } if prompt_response == NO_ANSWER => {
                self.ends_at = Some(Instant::now() + ERROR_LAG);
            }
            Input::AfterAgent { prompt_response: text } => {
                self.turns.apply(AgentEvent::Said { text });
                self.turns.apply(AgentEvent::Ended);
            }
        }
        None
    }

    fn enter(&mut self, id: String, path: PathBuf) {
        // The path leads through a link in the team's folder, which moves when the run is archived.
        let path = files::resolve(&path);
        let (transcript, saved) = Transcript::open(path.clone());
        (self.transcript, self.needs_briefing) = (transcript, true);
        self.turns.apply(AgentEvent::Entered { id, transcript: path });
        self.turns.apply_all(saved);
    }

    /// Returns the hook answer that gives the model the held mail, after a briefing if it needs
    /// one.
    fn attach_mail(&mut self, host: &dyn Host) -> Option<Value> {
        self.needs_briefing |= take(&mut self.transcript.was_rewritten);
        let mut parts = Vec::new();
        if self.needs_briefing
            && let Some(briefing) = host.briefing_with(&[self.instructions.as_deref()])
        {
            self.needs_briefing = false;
            parts.push(briefing);
        }
        if !self.held.is_empty() {
            let text = self.turns.labels.frame(&self.held, BATCH_BYTES);
            self.turns.apply(AgentEvent::Prompted { text: text.clone() });
            parts.push(text);
        }
        let caption =
            |it: &Message| format!("{}{}: {}", hook::CAPTION, it.from, text::line(&it.text, 200));
        let captions = Vec::from_iter(self.held.iter().map(caption)).join("\n");
        self.attached.append(&mut self.held);
        (!parts.is_empty()).then(|| hook::adding(&parts.join("\n\n"), &captions))
    }

    fn read_transcript(&mut self) {
        for event in self.transcript.read_new() {
            match &event {
                AgentEvent::Saved { text } => {
                    self.attached.retain(|it| !self.turns.labels.find(text).any(|id| id == it.id))
                }
                AgentEvent::Failed { .. } => {
                    self.held.splice(..0, take(&mut self.attached));
                    (self.should_type, self.ends_at) = (false, None);
                }
                _ => {}
            }
            self.turns.apply(event);
        }
    }
}

impl Adapter for Session {
    fn observe(&mut self, host: &dyn Host) -> (Activity, Vec<Report>) {
        // Gemini CLI waits for each hook's answer, so the transcript holds only what came before
        // these calls.
        let calls = self.agent_socket.drain();
        self.read_transcript();
        for (call, hook) in calls.into_iter().filter(|(call, _)| call.env.is_empty()) {
            if call.purpose == Purpose::ToolsListed {
                self.screen_watcher.has_tools = true;
            } else if let Some(input) = json::parse_or_log(&call.input, "read a hook's input") {
                hook.print(self.answer(input, host));
            } else {
                let refusal = || hook::refusing("paneteam could not check this call.");
                hook.print((call.purpose == Purpose::Guard).then(refusal));
            }
        }
        if self.ends_at.take_if(|time| *time <= Instant::now()).is_some() {
            self.turns.apply(AgentEvent::Ended);
        }
        self.links.pass_on_saved().or_log("pass on what Gemini CLI has saved");
        let blocker = self.screen_watcher.check(host, &self.line_typer, self.turns.is_busy());
        if self.held.is_empty() || !self.should_type || self.turns.is_busy() {
            self.line_typer.reset();
        } else if self.line_typer.advance(host) {
            self.should_type = false;
        }
        let (mut activity, reports) = self.turns.report(Some(Route::Typing), blocker);
        if activity.state == State::Idle {
            activity.reason = self.line_typer.reason();
        }
        (activity, reports)
    }

    fn capacity(&self) -> Option<usize> {
        self.screen_watcher.is_up().then_some(BATCH_BYTES)
    }

    fn deliver(&mut self, batch: &[Message]) {
        self.held.extend_from_slice(batch);
        self.should_type = true;
    }

    fn has_taken(&self, _: MessageId) -> bool {
        self.turns.is_busy() || self.holds_mail()
    }

    fn holds_mail(&self) -> bool {
        !self.held.is_empty() && (self.should_type || self.turns.is_stalled())
    }

    /// On a busy machine a first turn takes many seconds to begin.
    fn receipt_timeout(&self) -> Duration {
        3 * crate::agent::adapter::RECEIPT_TIMEOUT
    }

    fn nudge(&mut self) {
        self.should_type = true;
    }

    /// No hook stops a response or a running tool, so we press Esc.
    fn interrupt(&mut self, host: &dyn Host) -> bool {
        host.press_escape()
    }

    fn take_back_mail(&mut self) -> Vec<Message> {
        take(&mut self.held)
    }

    fn try_another_route(&mut self) -> bool {
        self.held.clear();
        self.attached.clear();
        self.line_typer.note_miss();
        true
    }

    fn watched(&self) -> Vec<PathBuf> {
        let paths =
            [self.transcript.path.clone(), self.agent_socket.folder(), self.links.ours.clone()];
        Vec::from_iter(paths.into_iter().filter(|path| path.exists()))
    }

    fn readable_fd(&self) -> Option<BorrowedFd<'_>> {
        Some(self.agent_socket.readable_fd())
    }

    fn deadline(&self) -> Option<Instant> {
        let must_type = self.should_type && !self.held.is_empty() && !self.turns.is_busy();
        let advance = must_type.then(|| self.line_typer.due.unwrap_or_else(Instant::now));
        [advance, self.ends_at, self.screen_watcher.due].into_iter().flatten().min()
    }
}
