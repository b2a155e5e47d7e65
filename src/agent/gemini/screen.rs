//! Reads Gemini CLI's screen, since no hook reports most dialogs, or that one has closed.
//!
//! The screen is looked at only during a start, a turn or a dialog, and once after each. So an idle
//! member costs nothing.

use std::time::{Duration, Instant};

use serde_json::Value;

use crate::agent::adapter::SLOW_START_TIMEOUT;
use crate::agent::line_typer::LineTyper;
use crate::agent::profile::Profile;
use crate::agent::{Activity, Host};
use crate::model::{Need, PermissionMode, text};

/// The empty input box, which shows a hint, and the footer below it. It has `*` in yolo mode, and
/// another hint in vim's insert mode. In a small pane, only the end of the hint is on the screen.
pub const READY: &str =
    r"^[│ ] ?([>*]   (Type your|Press 'Esc')|  (message )?(or )?@path/to/file).*(\n.*){0,7}";

/// Gemini CLI also shows this for a moment when the login is valid.
const LOGGING_IN: &str = "Waiting for auth";

/// In a pane with fewer rows, the footer pushes the input off the screen.
const MIN_ROWS: usize = 5;
const TOO_LOW: &str =
    "its pane is too low to show Gemini CLI's input; enlarge it, or run `paneteam layout focus`";

/// The mode is shown within this many rows of the end of the screen.
const MODE_ROWS: usize = 12;

const SOON: Duration = Duration::from_millis(250);
const LATER: Duration = Duration::from_secs(2);
/// After this long at its prompt, it is not going to load our extension.
const LOADING_TIMEOUT: Duration = Duration::from_secs(20);

pub struct ScreenWatcher {
    profile: &'static Profile,
    late_start: String,
    has_session: bool,
    pub has_tools: bool,
    pub due: Option<Instant>,
    launched: Instant,
    /// When the prompt first appeared.
    prompted: Option<Instant>,
    dialog: Option<(Need, String)>,
}

impl ScreenWatcher {
    pub fn new(profile: &'static Profile, late_start: String) -> Self {
        let launched = Instant::now();
        Self {
            profile,
            late_start,
            has_session: false,
            has_tools: false,
            due: Some(launched),
            launched,
            prompted: None,
            dialog: None,
        }
    }

    pub fn is_up(&self) -> bool {
        self.has_session && self.has_tools && self.prompted.is_some()
    }

    /// Waits for the prompt anew, since an earlier one takes no keys while a conversation is being
    /// resumed.
    pub fn note_session(&mut self) {
        if !std::mem::replace(&mut self.has_session, true) {
            (self.prompted, self.due) = (None, Some(Instant::now() + 2 * SOON));
        }
    }

    /// Notes that a hook has reported a permission prompt, which is about to be drawn.
    pub fn note_prompt(&mut self, message: &str, details: &Value) {
        let call = ["command", "filePath"].iter().find_map(|key| details[key].as_str());
        let reason =
            format!("a prompt in its pane, for {}", text::line(call.unwrap_or(message), 120));
        (self.dialog, self.due) = (Some((Need::Permission, reason)), Some(Instant::now() + LATER));
    }

    /// Returns what keeps Gemini CLI from its work, if anything does.
    pub fn check(
        &mut self,
        host: &dyn Host,
        line_typer: &LineTyper,
        is_busy: bool,
    ) -> Option<Activity> {
        let now = Instant::now();
        self.dialog.take_if(|(need, _)| *need == Need::Permission && !is_busy);
        let is_active = is_busy || line_typer.reason().is_some();
        if is_active {
            self.due.get_or_insert(now + LATER);
        }
        if self.due.is_some_and(|due| due <= now) {
            let screen = host.view_pane().map(|view| view.screen).unwrap_or_default();
            let is_ready = line_typer.prompt(&screen).is_some();
            // A dialog takes the place of the input and the footer.
            let has_dialog = !is_ready
                && screen.trim_end().ends_with('╯')
                && (!screen.contains(LOGGING_IN) || self.launched.elapsed() >= LOADING_TIMEOUT);
            self.dialog = has_dialog.then(|| {
                self.dialog
                    .take()
                    .filter(|_| is_busy)
                    .unwrap_or_else(|| explain(&screen, self.profile))
            });
            let is_needed = line_typer.reason().is_some() || (self.has_session && !self.is_up());
            if is_needed && !is_ready && (1..MIN_ROWS).contains(&screen.lines().count()) {
                self.dialog.get_or_insert((Need::Dialog, TOO_LOW.into()));
            }
            if !self.is_up() {
                self.prompted = is_ready.then(|| self.prompted.unwrap_or(now));
            }
            let is_starting = !self.is_up() && self.launched.elapsed() < LOADING_TIMEOUT;
            let goes_on = is_active || self.dialog.is_some() || !self.is_up();
            self.due = goes_on.then(|| now + if is_starting { SOON } else { LATER });
        }
        match (self.dialog.clone(), self.prompted) {
            (Some((need, reason)), _) => Some(Activity::waiting(need, reason)),
            _ if self.is_up() => None,
            (_, Some(since)) if since.elapsed() >= LOADING_TIMEOUT => Some(Activity::waiting(
                Need::Dialog,
                "Gemini CLI has not loaded the team's tools and hooks; in its pane, trust the folder with /permissions, or see /extensions",
            )),
            _ => Some(Activity::starting(&self.late_start, self.launched + SLOW_START_TIMEOUT)),
        }
    }
}

/// Reads the approval mode from the lowest row that shows one. A short pane or a dialog shows none.
pub fn mode(screen: &str) -> Option<PermissionMode> {
    let signs = [
        ("auto-accept edits", PermissionMode::AcceptEdits),
        ("plan Shift+Tab", PermissionMode::Plan),
        ("to accept edits", PermissionMode::Manual),
        ("YOLO Ctrl+Y", PermissionMode::BypassPermissions),
        ("*   Type your", PermissionMode::BypassPermissions),
    ];
    let told = |row: &str| signs.into_iter().find(|(sign, _)| row.contains(sign));
    screen.trim_end().lines().rev().take(MODE_ROWS).find_map(told).map(|it| it.1)
}

fn explain(screen: &str, profile: &Profile) -> (Need, String) {
    let has = |words: &[&str]| words.iter().any(|it| screen.contains(it));
    if has(&["Trust folder", "Do you trust"]) {
        (Need::Dialog, "Gemini CLI asks whether to trust the folder".into())
    } else if has(&[
        "Sign in with Google",
        "Use Gemini API Key",
        "Enter Gemini API Key",
        LOGGING_IN,
    ]) {
        (Need::Limit, format!("Gemini CLI is not logged in; {}", profile.login))
    } else if has(&["A potential loop"]) {
        (Need::Dialog, "Gemini CLI has stopped at what it takes for a loop".into())
    } else {
        (Need::Dialog, "Gemini CLI shows a dialog".into())
    }
}
