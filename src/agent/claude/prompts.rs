//! The permission dialogs that are open. Each has a hook waiting on the runner's socket, whose answer
//! counts for that one call alone, and only if no person has answered in the pane first.

use std::io::Write;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::agent::new_prompt;
use crate::model::Prompt;

/// Tools whose dialogs ask for more than a yes.
const QUESTIONS: [&str; 2] = ["AskUserQuestion", "ExitPlanMode"];
/// The session file shows a dialog within this time of its hook, or another hook has answered it.
const LAG: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Prompts(Vec<Open>);

struct Open {
    prompt: Prompt,
    hook: UnixStream,
    asked: Instant,
    /// When the session file first showed a dialog after that.
    shown_at: Option<i64>,
}

impl Prompts {
    pub fn open(&mut self, tool: String, input: Value, hook: UnixStream) {
        let is_question = QUESTIONS.contains(&tool.as_str());
        let prompt = new_prompt(tool, input, is_question);
        self.0.push(Open { prompt, hook, asked: Instant::now(), shown_at: None });
    }

    /// Forgets those that have been answered in the pane. `dialog` is when the one on show was opened.
    pub fn follow(&mut self, dialog: Option<i64>) {
        self.0.retain_mut(|open| match (open.shown_at, dialog) {
            (None, None) => open.asked.elapsed() < LAG,
            (None, shown) => {
                open.shown_at = shown;
                true
            }
            (before, now) => before == now,
        });
    }

    /// Dialogs that are open together are one to the session file.
    pub fn close(&mut self, tool: &str, input: &Value) {
        self.0
            .extract_if(.., |open| open.prompt.tool == tool && open.prompt.input == *input)
            .next();
    }

    pub fn decide(&mut self, id: &str, allow: bool) {
        for mut open in self.0.extract_if(.., |open| open.prompt.id == id) {
            let _answered_already = open.hook.write_all(allow.to_string().as_bytes());
        }
    }

    /// Whether a dialog is open or about to be.
    pub fn is_asking(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn shown(&self) -> Vec<Prompt> {
        self.0
            .iter()
            .filter(|open| open.shown_at.is_some())
            .map(|open| open.prompt.clone())
            .collect()
    }
}
