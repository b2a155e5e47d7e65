//! One running Claude Code, as the runner sees it.

use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;

use super::prompts::Prompts;
use super::route::Route;
use super::settings::{Settings, opening_question};
use super::signal::{Receiver, Signal};
use super::transcript::Transcript;
use super::turns::{SessionFile, Turns};
use crate::agent::{Activity, Adapter, Host, LONGEST_START, Report, Setup};
use crate::model::{AgentKind, Conversation, Message, MessageId, Need, State, permission};
use crate::os::{files, paths, process};

/// The session file follows the first hook closely, and shows that the prompt is up.
const LONGEST_SETTLING: Duration = Duration::from_secs(3);
/// Claude Code starts a turn on mail even if our tools are not loaded yet, so mail waits for them.
/// A policy may bar our server, and then it never asks.
const LONGEST_LOADING: Duration = Duration::from_secs(8);
/// From its asking for the tools until it has them. Nothing tells of that moment.
const TAKING_TOOLS: Duration = Duration::from_millis(100);

pub struct Session {
    receiver: Receiver,
    route: Route,
    turns: Turns,
    stage: Stage,
    /// When it asked for our tools.
    listed: Option<Instant>,
    conversation: Option<(Conversation, Transcript)>,
    /// When this program was started on a copy of another's conversation.
    forked_at: Option<Timestamp>,
    mode: Option<String>,
    prompts: Prompts,
    /// What the member had used when the program started.
    tokens_at_start: u64,
    session_path: Option<PathBuf>,
    session_file: Option<SessionFile>,
}

enum Stage {
    /// No hook has run yet.
    Launched {
        since: Instant,
        question: Option<&'static str>,
    },
    Settling {
        since: Instant,
    },
    Ready,
}

impl Session {
    pub fn prepare(setup: &Setup<'_>, command: &mut Command) -> Result<Self> {
        let receiver = Receiver::bind(setup.runtime_dir)?;
        let forks =
            super::launch::configure(command, setup, &paths::text(receiver.path().to_owned())?)?;
        let settings = Settings::load(&setup.spec.folder, setup.env);
        let mut route = Route::default();
        route.socket_is_barred = settings.guards_socket() || settings.bypasses_permissions();
        Ok(Self {
            receiver,
            route,
            turns: Turns::default(),
            stage: Stage::Launched {
                since: Instant::now(),
                question: opening_question(&setup.spec.folder, setup.env),
            },
            listed: None,
            conversation: setup.conversation.clone().map(followed),
            forked_at: forks.then(Timestamp::now),
            mode: None,
            prompts: Prompts::default(),
            tokens_at_start: setup.tokens,
            session_path: None,
            session_file: None,
        })
    }

    fn hear(&mut self, signal: Signal, stream: UnixStream, reports: &mut Vec<Report>) {
        self.turns.hear(&signal, reports);
        match signal {
            Signal::Started { conversation, transcript, pid, socket } => {
                if let Stage::Launched { .. } = self.stage {
                    self.stage = Stage::Settling { since: Instant::now() };
                    // From the process itself, since a wrapper script may have added the flag.
                    self.route.socket_is_barred |= pid.is_some_and(may_bypass_permissions);
                }
                self.route.socket = socket;
                // The transcript is at `projects/<folder>/<id>.jsonl` in the configuration folder.
                let config = transcript.ancestors().nth(3);
                self.session_path = config
                    .zip(pid)
                    .map(|(config, pid)| config.join(format!("sessions/{pid}.json")));
                self.enter(conversation, transcript, reports);
            }
            Signal::Prompted { mode: Some(mode), .. } | Signal::Mode { mode: Some(mode) } => {
                self.route.socket_is_barred |= mode == "bypassPermissions";
                self.mode = Some(permission::parse(&mode).unwrap_or(mode));
            }
            Signal::Asks { tool, input } => self.prompts.open(tool, input, stream),
            Signal::Ran { tool, input } => self.prompts.close(&tool, &input),
            Signal::Listed => self.listed = Some(Instant::now()),
            Signal::Listening => self.route.listen(stream),
            _ => {}
        }
    }

    /// Moves on to another conversation, as after `/clear`.
    fn enter(&mut self, id: String, transcript: PathBuf, reports: &mut Vec<Report>) {
        if self
            .conversation
            .as_ref()
            .is_none_or(|(known, _)| (&known.id, &known.transcript) != (&id, &transcript))
        {
            self.read_transcript(reports);
            let tokens_before = self.tokens().unwrap_or(0).max(self.tokens_at_start);
            let conversation = Conversation {
                agent: AgentKind::Claude,
                id,
                transcript,
                tokens_before,
                forked_at: self.forked_at,
            };
            reports.push(Report::Began(conversation.clone()));
            self.conversation = Some(followed(conversation));
        }
    }

    fn read_transcript(&mut self, reports: &mut Vec<Report>) {
        if let Some((_, transcript)) = &mut self.conversation {
            let received = transcript.read_on();
            if !received.is_empty() {
                reports.push(Report::Received(received));
            }
            if std::mem::take(&mut transcript.has_edited) {
                reports.push(Report::Edited);
            }
            self.route.socket_is_barred |= transcript.bypass;
        }
    }

    /// When it can be given work, if nothing more is heard. Its first hook ran at `since`.
    fn settles_at(&self, since: Instant) -> Instant {
        let has_prompt = if self.session_file.is_some() { since } else { since + LONGEST_SETTLING };
        has_prompt.max(self.listed.map_or(since + LONGEST_LOADING, |at| at + TAKING_TOOLS))
    }

    fn tokens(&self) -> Option<u64> {
        self.conversation
            .as_ref()
            .map(|(conversation, transcript)| conversation.tokens_before + transcript.tokens())
    }
}

impl Adapter for Session {
    fn observe(&mut self, _: &dyn Host) -> (Activity, Vec<Report>) {
        // Latest cause first: a receipt follows the file's `busy`, and the file follows the hooks.
        // So a message never counts as delivered while its reader still looks idle from before.
        let mut reports = Vec::new();
        self.read_transcript(&mut reports);
        // A file caught half-written leaves the last one in force.
        self.session_file =
            self.session_path.as_deref().and_then(files::peek_json).or(self.session_file.take());
        for (signal, stream) in self.receiver.drain() {
            self.hear(signal, stream, &mut reports);
        }
        self.receiver.keep_bound();
        if let Stage::Settling { since } = self.stage
            && self.settles_at(since) <= Instant::now()
        {
            self.stage = Stage::Ready;
        }
        let activity = match self.stage {
            Stage::Ready => {
                let file = self.session_file.as_ref();
                self.prompts.follow(file.and_then(SessionFile::dialog));
                self.turns.activity(file, self.prompts.shown(), Instant::now(), &mut reports)
            }
            Stage::Launched { question: Some(question), .. } => {
                Activity::waiting(Need::Dialog, question)
            }
            Stage::Launched { since, .. } => {
                Activity::starting("Claude Code", since + LONGEST_START)
            }
            Stage::Settling { .. } => Activity { state: State::Starting, ..Activity::default() },
        };
        let route = matches!(self.stage, Stage::Ready).then(|| self.route.name());
        let model =
            self.conversation.as_ref().and_then(|(_, transcript)| transcript.switched_model());
        let (tokens, permission_mode) = (self.tokens(), self.mode.clone());
        let tokens_lag = self.conversation.as_ref().is_some_and(|(_, it)| !it.is_level);
        (Activity { tokens, tokens_lag, route, permission_mode, model, ..activity }, reports)
    }

    fn room(&self) -> Option<usize> {
        self.route.room().filter(|_| matches!(self.stage, Stage::Ready))
    }

    fn deliver(&mut self, batch: &[Message]) {
        // Cutting in would answer an open dialog with "no".
        let is_busy = self.session_file.as_ref().is_some_and(SessionFile::is_busy);
        self.route.send(batch, is_busy && !self.prompts.is_asking());
    }

    fn has_taken(&self, message: MessageId) -> bool {
        self.conversation.as_ref().is_some_and(|(_, transcript)| transcript.last_queued >= message)
    }

    fn try_another_route(&mut self) -> bool {
        self.route.socket_is_barred = true;
        self.route.is_listening()
    }

    fn decide(&mut self, id: &str, allow: bool) {
        self.prompts.decide(id, allow);
    }

    fn watched(&self) -> Vec<PathBuf> {
        // The folder, since the file is replaced. The transcript appears only with the first turn.
        let sessions = self.session_path.as_ref().and_then(|path| path.parent()).map(PathBuf::from);
        let transcript = self.conversation.as_ref().map(|(_, transcript)| transcript.path.clone());
        let is_settling = matches!(self.stage, Stage::Settling { .. });
        let sessions = sessions.filter(|dir| is_settling || dir.exists());
        sessions
            .into_iter()
            .chain(transcript.filter(|path| self.turns.has_begun() || path.exists()))
            .collect()
    }

    fn doorbell(&self) -> Option<BorrowedFd<'_>> {
        Some(self.receiver.doorbell())
    }

    fn deadline(&self) -> Option<Instant> {
        match self.stage {
            Stage::Launched { since, .. } => {
                Some(since + LONGEST_START).filter(|&time| time > Instant::now())
            }
            Stage::Settling { since } => Some(self.settles_at(since)),
            Stage::Ready => self.route.paused_until().into_iter().chain(self.turns.deadline).min(),
        }
    }
}

fn followed(conversation: Conversation) -> (Conversation, Transcript) {
    let transcript = Transcript::new(conversation.transcript.clone(), conversation.forked_at);
    (conversation, transcript)
}

/// Whether the session is in, or one key away from, the mode in which the socket holds mail.
fn may_bypass_permissions(pid: u32) -> bool {
    let signs = ["dangerously-skip-permissions", "bypassPermissions"];
    process::arguments(pid)
        .iter()
        .any(|word| signs.iter().any(|sign| word.to_string_lossy().ends_with(sign)))
}
