//! Follows a Claude Code from its launch until it can be given work.

use std::time::{Duration, Instant};

use super::{hook, opening, subscription};
use crate::agent::adapter::{Activity, Host, START_TIMEOUT};
use crate::agent::hook_call::WaitingHook;
use crate::agent::turns::TurnTracker;
use crate::model::{Need, State};

/// The session file follows the first hook within this time, and shows that the prompt is up.
const SESSION_FILE_TIMEOUT: Duration = Duration::from_secs(3);
/// Claude Code starts a turn on mail even if our tools are not loaded yet, so mail waits this long
/// for them. A policy may bar our server, and then Claude Code never asks for them.
const LOADING_TIMEOUT: Duration = Duration::from_secs(8);
/// Claude Code has the tools this long after it has asked for them. No event marks that moment.
const TOOLS_LAG: Duration = Duration::from_millis(100);
/// Until its first hook, the screen is read this often for a dialog.
const OPENING_POLL: Duration = Duration::from_secs(1);

pub struct StartUp {
    stage: Stage,
    /// When this stage began.
    since: Instant,
    /// The dialog that we expect before the first hook.
    foreseen: Option<&'static str>,
    tools_listed: Option<Instant>,
    /// A goal that it was started with goes to the model once the first hook has its answer. So
    /// that hook waits here for our tools to load.
    first_hook: Option<WaitingHook>,
}

#[derive(PartialEq)]
enum Stage {
    /// No hook has run yet.
    Launched,
    Loading,
    Ready,
}

impl StartUp {
    pub fn new(foreseen: Option<&'static str>) -> Self {
        let (stage, since) = (Stage::Launched, Instant::now());
        Self { stage, since, foreseen, tools_listed: None, first_hook: None }
    }

    pub fn is_loading(&self) -> bool {
        self.stage == Stage::Loading
    }

    pub fn is_ready(&self) -> bool {
        self.stage == Stage::Ready
    }

    pub fn note_tools_listed(&mut self) {
        self.tools_listed = Some(Instant::now());
    }

    /// Answers a `SessionStart` hook with the briefing, now or later. Returns whether it is the first.
    pub fn on_session_start(&mut self, hook: WaitingHook, host: &dyn Host) -> bool {
        if self.stage != Stage::Launched {
            brief(hook, host);
            return false;
        }
        (self.stage, self.since, self.first_hook) = (Stage::Loading, Instant::now(), Some(hook));
        true
    }

    /// Returns the agent's state, or `None` once it is ready.
    pub fn step(
        &mut self,
        has_session_file: bool,
        turns: &TurnTracker,
        host: &dyn Host,
    ) -> Option<Activity> {
        if self.is_loading() && self.tools_loaded_at() <= Instant::now() {
            self.first_hook.take().into_iter().for_each(|hook| brief(hook, host));
            if self.ready_at(has_session_file) <= Instant::now() {
                self.stage = Stage::Ready;
            }
        }
        match self.stage {
            Stage::Launched => Some(self.before_hooks(turns, host)),
            Stage::Loading => Some(Activity { state: State::Starting, ..Activity::default() }),
            Stage::Ready => None,
        }
    }

    pub fn deadline(&self, has_session_file: bool) -> Option<Instant> {
        let (now, end) = (Instant::now(), self.since + START_TIMEOUT);
        match self.stage {
            Stage::Launched => (end > now).then(|| end.min(now + OPENING_POLL)),
            Stage::Loading if self.first_hook.is_some() => Some(self.tools_loaded_at()),
            Stage::Loading => Some(self.ready_at(has_session_file)),
            Stage::Ready => None,
        }
    }

    /// Returns when the agent can be given work if no more events come.
    fn ready_at(&self, has_session_file: bool) -> Instant {
        let wait = if has_session_file { Duration::ZERO } else { SESSION_FILE_TIMEOUT };
        (self.since + wait).max(self.tools_loaded_at())
    }

    fn tools_loaded_at(&self) -> Instant {
        self.tools_listed.map_or(self.since + LOADING_TIMEOUT, |at| at + TOOLS_LAG)
    }

    fn before_hooks(&self, turns: &TurnTracker, host: &dyn Host) -> Activity {
        let view = (self.since.elapsed() >= OPENING_POLL).then(|| host.view_pane()).flatten();
        let screen = view.map(|view| view.screen).unwrap_or_default();
        let opening =
            || Some(Activity::waiting(Need::Dialog, opening::shown(&screen, self.foreseen)?));
        subscription::dialog(&screen, turns.error())
            .or_else(opening)
            .unwrap_or_else(|| Activity::starting(turns.profile.title, self.since + START_TIMEOUT))
    }
}

fn brief(hook: WaitingHook, host: &dyn Host) {
    hook.print(host.briefing_with(&[]).map(hook::briefing));
}
