//! One running Claude Code. It is followed through its hooks, its session file and its transcript.

use std::os::fd::BorrowedFd;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;
use serde_json::json;

use super::hook::{self, HookEvent, Input};
use super::meter::Meter;
use super::plugin::Plugin;
use super::prompts::{self, PromptHooks};
use super::route::{MailRoute, SOCKET_BYTES};
use super::settings::Settings;
use super::start_up::StartUp;
use super::status_line::Reading;
use super::transcript::{self, Transcript};
use super::turn_watcher::{HOOK_LAG, SessionFile, SessionStatus, TurnWatcher};
use super::{framing, launch, opening, plan_mode, subscription};
use crate::agent::adapter::{Activity, Adapter, Host, Report, Setup};
use crate::agent::event::AgentEvent;
use crate::agent::hook_call::{HookCall, Purpose, WaitingHook};
use crate::agent::json;
use crate::agent::profile::Profile;
use crate::agent::socket::{AgentSocket, EventSender};
use crate::agent::turns::TurnTracker;
use crate::model::{
    ConversationSize, Message, MessageId, Need, PermissionMode, PromptAnswer, State, text,
};
use crate::os::{files, paths, process};

/// Subagents write to files of their own, which are read this often during a turn.
const SUBAGENT_POLL: Duration = Duration::from_millis(500);

pub struct Session {
    socket: AgentSocket<Call>,
    route: MailRoute,
    plugin: Plugin,
    turns: TurnTracker,
    watcher: TurnWatcher,
    prompts: PromptHooks,
    asks_about_our_tools: bool,
    transcript: Option<Transcript>,
    meter: Meter,
    start_up: StartUp,
    has_been_prompted: bool,
    /// When Claude Code opened a dialog that no hook has reported.
    other_dialog_since: Option<Instant>,
    /// How long such a dialog has to stay open before it counts.
    dialog_lag: Duration,
    session_path: Option<PathBuf>,
    session_file: Option<SessionFile>,
}

enum Call {
    ToolsListed,
    StatusLine(Reading),
    Listen(WaitingHook),
    TakeOrder(WaitingHook, String),
    /// The hook is still waiting if its answer depends on the runner's loop.
    Hook {
        input: Box<Input>,
        call: HookCall,
        at: Timestamp,
        hook: Option<WaitingHook>,
    },
}

pub fn start(
    profile: &'static Profile,
    setup: &Setup<'_>,
    command: &mut Command,
) -> Result<Box<dyn Adapter>> {
    let mut socket = AgentSocket::new(setup.runtime_dir)?;
    socket.keep_listening(|stream, sender| {
        HookCall::receive(stream).into_iter().for_each(|it| receive(it, sender))
    })?;
    let forks = launch::configure(command, setup, &paths::text(socket.path().to_owned())?)?;
    let (folder, mut turns) = (&setup.spec.folder, TurnTracker::new(profile, setup));
    let settings = Settings::load(folder, setup.env);
    turns.forked_at = forks.then(Timestamp::now);
    Ok(Box::new(Session {
        socket,
        route: MailRoute::new(settings.guards_socket() || settings.bypasses_permissions()),
        transcript: setup
            .conversation
            .as_ref()
            .map(|it| Transcript::new(it.transcript.clone(), it.forked_at)),
        meter: Meter::new(setup.fork.clone().filter(|_| forks)),
        turns,
        plugin: Plugin::default(),
        watcher: TurnWatcher::default(),
        prompts: PromptHooks::default(),
        asks_about_our_tools: settings.asks_about_our_tools(),
        start_up: StartUp::new(opening::question(setup.spec, setup.env).map(|it| it.text)),
        has_been_prompted: false,
        other_dialog_since: None,
        dialog_lag: HOOK_LAG,
        session_path: None,
        session_file: None,
    }))
}

/// This runs on the socket's thread. A hook is answered only after its call has been passed on, so
/// the calls are in order, and ahead of any file that Claude Code writes afterwards.
fn receive((call, hook): (HookCall, WaitingHook), sender: &EventSender<Call>) {
    let input = match call.purpose {
        Purpose::ToolsListed => return sender.send(Call::ToolsListed),
        Purpose::StatusLine => {
            let input = json::parse_or_log(&call.input, "read the status line's input");
            return sender.send(Call::StatusLine(Reading::new(&input.unwrap_or_default())));
        }
        Purpose::Listen => return sender.send(Call::Listen(hook)),
        Purpose::TakeOrder => return sender.send(Call::TakeOrder(hook, call.input)),
        Purpose::Report | Purpose::Guard => {
            json::parse_or_log::<Box<Input>>(&call.input, "read a hook's input")
        }
    };
    let Some(input) = input else {
        let refusal = || hook::deny("paneteam cannot read this call.".into());
        return hook.print((call.purpose == Purpose::Guard).then(refusal));
    };
    let has_to_wait = match &input.event {
        HookEvent::SessionStart
        | HookEvent::PreToolUse { .. }
        | HookEvent::PermissionRequest { .. } => true,
        HookEvent::PostToolUse { tool_name, .. } => hook::FINISHING_TOOLS.contains(&&**tool_name),
        _ => false,
    };
    if has_to_wait {
        return sender.send(Call::Hook { input, call, at: Timestamp::now(), hook: Some(hook) });
    }
    let caption = match &input.event {
        HookEvent::UserPromptSubmit { prompt } => framing::caption(prompt),
        _ => None,
    };
    sender.send(Call::Hook { input, call, at: Timestamp::now(), hook: None });
    hook.print(caption.map(|caption| json!({ "systemMessage": caption })));
}

impl Session {
    fn on_hook(
        &mut self,
        input: Input,
        call: &HookCall,
        at: Timestamp,
        hook: Option<WaitingHook>,
        host: &dyn Host,
    ) {
        if let Some(mode) = input.mode() {
            self.route.socket_is_blocked |= mode == PermissionMode::BypassPermissions;
            self.turns.apply(AgentEvent::Mode { mode });
            self.dialog_lag =
                if mode == PermissionMode::Plan { plan_mode::DIALOG_LAG } else { HOOK_LAG };
        }
        let is_in_plan_mode = input.is_in_plan_mode();
        let is_current = self.turns.conversation().is_some_and(|it| it.id == input.session_id);
        if matches!(input.event, HookEvent::SessionStart)
            || (is_current && input.agent_id.is_none())
        {
            self.enter(input.session_id, input.transcript_path.clone());
        }
        if is_in_plan_mode
            && let Some(answer) = plan_mode::answer(&input.event, self.asks_about_our_tools, host)
        {
            self.other_dialog_since = None;
            return hook.into_iter().for_each(|hook| hook.print(Some(answer.clone())));
        }
        match (input.event, hook) {
            (HookEvent::SessionStart, Some(hook)) => {
                let pid = call.env.get(hook::PID).and_then(|pid| pid.parse().ok());
                if self.start_up.on_session_start(hook, host) {
                    // The process itself is asked, since a wrapper script may have added the flag.
                    self.route.socket_is_blocked |= pid.is_some_and(may_bypass_permissions);
                }
                self.route.socket = call.env.get(hook::SOCKET).map(PathBuf::from);
                // The transcript is at `projects/<folder>/<id>.jsonl` in the configuration folder.
                let config = input.transcript_path.ancestors().nth(3);
                self.session_path =
                    config.zip(pid).map(|(dir, pid)| dir.join(format!("sessions/{pid}.json")));
                self.has_been_prompted &= is_current;
            }
            (HookEvent::UserPromptSubmit { prompt }, _) => {
                self.has_been_prompted = true;
                self.turns.apply_all(self.watcher.prompted(prompt, at));
            }
            (HookEvent::PreToolUse { tool_name, tool_input }, Some(hook)) => {
                hook.print(hook::check_call(&tool_name, tool_input, self.socket.path(), host))
            }
            (HookEvent::PermissionRequest { tool_name, tool_input }, Some(hook)) => {
                self.prompts.add(tool_name, tool_input, hook)
            }
            (HookEvent::PostToolUse { .. }, Some(hook)) => {
                // Only a `Stop` hook would tell us whether a subagent is still at work.
                let is_alone = input.agent_id.is_none()
                    && !self.transcript.as_ref().is_some_and(Transcript::may_have_subagents);
                let mail = self.turns.mail_of_turn().filter(|_| is_alone);
                if mail.is_some_and(|mail| host.has_finished_turn(mail)) {
                    hook.print(Some(hook::end_turn()));
                    self.turns.apply_all(self.watcher.stopped("", 0));
                }
            }
            (HookEvent::PostToolUse { tool_name, .. }, _) if tool_name == hook::SHELL_TOOL => {
                host.after_command()
            }
            (HookEvent::PostToolUse { tool_name, tool_input }, _) => {
                self.turns.apply_all(self.prompts.close(&tool_name, &tool_input))
            }
            (HookEvent::Stop { last_assistant_message: answer, background_tasks }, _) => {
                let subagents =
                    background_tasks.iter().filter(|it| it["type"] == "subagent").count();
                self.turns.apply_all(self.watcher.stopped(&answer.unwrap_or_default(), subagents));
            }
            (HookEvent::StopFailure { error, last_assistant_message }, _) => {
                let words = Vec::from_iter(error.into_iter().chain(last_assistant_message));
                self.turns.apply(self.watcher.failed(text::line(&words.join(": "), 160)));
            }
            _ => {}
        }
    }

    /// Follows Claude Code to another conversation, as after `/clear`, or to the place that the
    /// transcript has moved to, as after `EnterWorktree`.
    fn enter(&mut self, id: String, path: PathBuf) {
        let is_same = self.turns.conversation().is_some_and(|it| it.id == id);
        if !is_same {
            self.read_transcript();
        }
        // A resumed conversation keeps its file, though the hooks name one in the current folder.
        let path = transcript::locate(&path).filter(|_| is_same).unwrap_or(path);
        let past = self.meter.enter(&id, &path, self.transcript.take_if(|_| !is_same));
        if past.has_responses && !is_same {
            // After `/resume` or `/branch`, these have been counted already, or are not the team's.
            self.turns.forked_at = Some(Timestamp::now());
        }
        self.turns.apply(AgentEvent::Entered { id, transcript: path.clone() });
        match self.transcript.as_mut().filter(|_| is_same) {
            Some(transcript) => transcript.path = path,
            None => self.transcript = Some(Transcript::new(path, self.turns.forked_at)),
        }
    }

    fn read_transcript(&mut self) {
        if let Some(transcript) = &mut self.transcript {
            let events = transcript.read_new(&self.turns.labels);
            self.route.socket_is_blocked |= transcript.bypasses_permissions;
            self.turns.apply_all(events);
            self.turns.apply_all(self.meter.on_transcript(transcript, &self.turns.labels));
        }
    }

    fn conversation_tokens(&self) -> u64 {
        self.transcript.as_ref().map_or(0, |it| it.spent().tokens)
    }

    /// Applies what the session file says, and returns the state that a dialog with no hook puts it in.
    fn follow_session_file(&mut self, host: &dyn Host) -> Option<Activity> {
        let (file, now) = (self.session_file.clone().unwrap_or_default(), Instant::now());
        let dialog = (file.status == SessionStatus::Waiting).then_some(file.status_updated_at);
        self.turns.apply_all(self.prompts.follow(dialog));
        self.turns.apply_all(self.watcher.on_session_file(&file, now));
        let is_other_dialog = dialog.is_some() && !self.prompts.is_asking();
        self.other_dialog_since = is_other_dialog.then(|| self.other_dialog_since.unwrap_or(now));
        if now < self.other_dialog_since? + self.dialog_lag {
            return Some(Activity { state: State::Working, ..Activity::default() });
        }
        if let Some(named) = self.subscription_dialog(host) {
            return Some(named);
        }
        // Between turns, a dialog is a notice or a menu that the user opened, so it raises no
        // alert.
        let need = (self.turns.is_busy() || !self.has_been_prompted).then_some(Need::Dialog);
        Some(Activity {
            need,
            ..Activity::waiting(Need::Dialog, file.waiting_for.unwrap_or("a dialog".into()))
        })
    }

    /// Reads the screen, since the session file says only that some dialog is open.
    fn subscription_dialog(&self, host: &dyn Host) -> Option<Activity> {
        subscription::dialog(&host.view_pane()?.screen, self.turns.error())
    }
}

impl Adapter for Session {
    fn observe(&mut self, host: &dyn Host) -> (Activity, Vec<Report>) {
        // The latest effect is read first: a receipt follows the file's `busy`, and the file follows
        // the hooks. So a message never counts as delivered while its reader still looks idle.
        if let Some(conversation) = self.turns.conversation().filter(|_| self.has_been_prompted) {
            self.enter(conversation.id.clone(), conversation.transcript.clone());
        }
        self.read_transcript();
        // A file that is caught half-written leaves the last one in force.
        self.session_file =
            self.session_path.as_deref().and_then(files::peek_json).or(self.session_file.take());
        for call in self.socket.drain() {
            match call {
                Call::ToolsListed => self.start_up.note_tools_listed(),
                Call::StatusLine(reading) => {
                    let is_unused = !self.has_been_prompted && !self.turns.is_busy();
                    let tokens = self.conversation_tokens();
                    self.turns.apply_all(self.meter.on_reading(&reading, is_unused, tokens))
                }
                Call::Listen(hook) => self.route.listen(hook),
                Call::TakeOrder(hook, outcome) => {
                    if let Some(goal) = self.plugin.note_waiting(hook, &outcome) {
                        self.route.send(&[goal], &self.turns.labels, false);
                    }
                }
                Call::Hook { input, call, at, hook } => self.on_hook(*input, &call, at, hook, host),
            }
        }
        let starting = self.start_up.step(self.session_file.is_some(), &self.turns, host);
        let blocker = starting.or_else(|| self.follow_session_file(host));
        let route = self.start_up.is_ready().then(|| self.route.kind());
        let (activity, reports) = self.turns.report(route, blocker);
        (Activity { cost_lag: self.meter.lags(self.conversation_tokens()), ..activity }, reports)
    }

    fn capacity(&self) -> Option<usize> {
        let is_ready = self.start_up.is_ready() && self.plugin.clearing_until().is_none();
        self.route.capacity().filter(|_| is_ready)
    }

    fn conversation_size(&self) -> Option<ConversationSize> {
        self.transcript.as_ref().filter(|_| self.plugin.is_ready()).map(|it| it.size)
    }

    fn start_new_conversation(&mut self) {
        self.plugin.clear_conversation();
    }

    fn deliver(&mut self, batch: &[Message]) {
        let mut batch = batch.to_vec();
        // Mail is introduced to the model as another session's, which a goal is not.
        if let Some(at) = batch.iter().position(Message::is_goal).filter(|_| self.plugin.is_ready())
        {
            let prompt = self.turns.labels.prompt(&batch[at], SOCKET_BYTES);
            self.plugin.submit(batch.remove(at), prompt);
        }
        if batch.is_empty() {
            return;
        }
        // An interruption would answer an open dialog with "no".
        let is_busy = self.session_file.as_ref().is_some_and(|it| it.status == SessionStatus::Busy);
        self.route.send(&batch, &self.turns.labels, is_busy && !self.prompts.is_asking());
    }

    fn has_taken(&self, message: MessageId) -> bool {
        self.transcript.as_ref().is_some_and(|transcript| transcript.last_queued >= message)
    }

    /// Mail waits in Claude Code's queue behind a dialog, such as the menu at a usage limit.
    fn holds_mail(&self) -> bool {
        self.other_dialog_since.is_some()
    }

    fn try_another_route(&mut self) -> bool {
        self.route.socket_is_blocked = true;
        self.route.is_listening()
    }

    /// No hook or socket stops a running tool, so we press Esc, which keeps a person's draft.
    fn interrupt(&mut self, host: &dyn Host) -> bool {
        let status = self.session_file.as_ref().map(|file| file.status);
        matches!(status, Some(SessionStatus::Busy | SessionStatus::Waiting)) && host.press_escape()
    }

    fn decide(&mut self, id: &str, answer: &PromptAnswer) {
        let answered = self.turns.key_of(id).and_then(|key| self.prompts.decide(key, answer));
        // The session file shows the dialog for a moment longer, which must not count as a new one.
        if answered.is_some() {
            self.other_dialog_since = Some(Instant::now() + prompts::LAG);
        }
        self.turns.apply_all(answered);
    }

    fn watched(&self) -> Vec<PathBuf> {
        // The session file is replaced, so its folder is watched. The transcript appears with the first turn.
        let sessions = self.session_path.as_ref().and_then(|path| path.parent()).map(PathBuf::from);
        let sessions = sessions.filter(|dir| self.start_up.is_loading() || dir.exists());
        let transcript = self.transcript.as_ref().map(|transcript| transcript.path.clone());
        sessions
            .into_iter()
            .chain(transcript.filter(|it| self.has_been_prompted || it.exists()))
            .chain(self.meter.left_transcript().filter(|it| it.exists()).map(PathBuf::from))
            .collect()
    }

    fn readable_fd(&self) -> Option<BorrowedFd<'_>> {
        Some(self.socket.readable_fd())
    }

    fn deadline(&self) -> Option<Instant> {
        if !self.start_up.is_ready() {
            return self.start_up.deadline(self.session_file.is_some());
        }
        let now = Instant::now();
        let dialog =
            self.other_dialog_since.map(|since| since + self.dialog_lag).filter(|&time| time > now);
        let has_subagents = self.turns.is_busy()
            && self.transcript.as_ref().is_some_and(Transcript::may_have_subagents);
        let subagents = has_subagents.then(|| now + SUBAGENT_POLL);
        let others =
            [self.route.paused_until(), self.plugin.clearing_until(), self.watcher.deadline];
        others.into_iter().chain([dialog, subagents]).flatten().min()
    }
}

/// Returns whether the session is in the mode in which the socket holds mail, or one key away from it.
fn may_bypass_permissions(pid: u32) -> bool {
    let signs = ["dangerously-skip-permissions", "bypassPermissions"];
    process::arguments(pid)
        .iter()
        .any(|word| signs.iter().any(|sign| word.to_string_lossy().ends_with(sign)))
}
