//! A command that can refuse a step of the work, and what its exit means.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Named as Claude Code names its hooks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum GateEvent {
    TaskCreated,
    TaskCompleted,
    TeammateIdle,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Gate {
    #[serde(rename = "moment")]
    pub event: GateEvent,
    pub kind: GateKind,
    /// The program and its arguments.
    pub command: Vec<String>,
    pub seconds: f64,
    /// No shell reads the command, so we replace `${CLAUDE_PROJECT_DIR}` in it.
    #[serde(default)]
    pub has_placeholders: bool,
    /// The variables that a plugin's hook gets.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    /// It is the hook of a project that was not trusted at `up`. It runs once this file of Claude
    /// Code's says that the project is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub awaits_trust_in: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GateKind {
    /// From the team file. Any failure refuses.
    Line,
    /// From Claude Code's settings. It refuses by exit status 2, or in JSON.
    Hook,
    /// A hook that is started and not waited for.
    Background,
}

/// Why a gate has refused.
#[derive(Debug, Clone, PartialEq)]
pub struct GateRefusal {
    pub feedback: String,
    /// The member is not to try again.
    pub is_final: bool,
}

impl GateEvent {
    pub const ALL: [Self; 3] = [Self::TaskCreated, Self::TaskCompleted, Self::TeammateIdle];

    pub fn name(self) -> &'static str {
        match self {
            Self::TaskCreated => "TaskCreated",
            Self::TaskCompleted => "TaskCompleted",
            Self::TeammateIdle => "TeammateIdle",
        }
    }
}

impl Gate {
    /// The timeout of Claude Code's own hooks.
    pub const DEFAULT_SECONDS: f64 = 600.0;
    /// How many refusals in a row a member gets before the lead is told.
    pub const MOST_REFUSALS: u32 = 3;

    pub fn new(event: GateEvent, kind: GateKind, command: Vec<String>, seconds: f64) -> Self {
        let (env, awaits_trust_in) = (BTreeMap::new(), None);
        Self { event, kind, command, seconds, has_placeholders: false, env, awaits_trust_in }
    }

    pub fn shell(line: &str) -> Vec<String> {
        ["/bin/sh", "-c", line].map(str::to_owned).into()
    }

    /// Returns the command as it was written.
    pub fn line(&self) -> String {
        match self.command.as_slice() {
            [_, flag, line] if flag == "-c" => line.clone(),
            words => words.join(" "),
        }
    }

    /// Returns the start of the command in backticks, for use in sentences.
    pub fn title(&self) -> String {
        format!("`{}`", super::text::line(&self.line(), 100))
    }

    /// Returns the program and its arguments for the checkout whose project folder is `folder`.
    pub fn words(&self, folder: &str) -> Vec<String> {
        let expand = |word: &String| match self.has_placeholders {
            true => word.replace("${CLAUDE_PROJECT_DIR}", folder),
            false => word.clone(),
        };
        self.command.iter().map(expand).collect()
    }

    /// Returns each word of the command that could be a path below the project's folder.
    pub fn paths(&self) -> Vec<String> {
        let line = self.command.join(" ").replace(['"', '\''], "");
        let line = line.replace("${CLAUDE_PROJECT_DIR}", ".").replace("$CLAUDE_PROJECT_DIR", ".");
        let words = line.split(|it: char| it.is_whitespace() || ";&|()<>".contains(it));
        let is_below =
            |word: &&str| !word.is_empty() && !word.starts_with('/') && !word.contains("..");
        words.filter(is_below).map(|word| word.trim_start_matches("./").to_owned()).collect()
    }

    /// `code` is `None` if a signal ended the gate. A shell reports that as 128 plus the signal.
    pub fn was_killed(code: Option<i32>) -> bool {
        matches!(code, None | Some(129..=159))
    }

    /// A gate that was killed or could not start has not passed, even if it is a hook.
    pub fn judge(&self, code: Option<i32>, stdout: &str, stderr: &str) -> Option<GateRefusal> {
        let verb = match code {
            _ if Self::was_killed(code) => "was killed",
            Some(126 | 127) => "could not start",
            _ => "refused",
        };
        let said: Value = serde_json::from_str(stdout).unwrap_or_default();
        let words = |key: &str| said[key].as_str().unwrap_or(stderr).to_owned();
        let (feedback, is_final) = match (self.kind, code) {
            (GateKind::Line, Some(0)) => return None,
            (GateKind::Line, _) => (format!("{}\n{stderr}", stdout.trim_end()), false),
            _ if Self::was_killed(code) || matches!(code, Some(2 | 126 | 127)) => {
                (stderr.to_owned(), false)
            }
            _ if said["continue"] == false => (words("stopReason"), true),
            _ if said["decision"] == "block" => (words("reason"), false),
            _ => return None,
        };
        let feedback = format!("{} {verb}:\n{}", self.title(), feedback.trim());
        Some(GateRefusal { feedback: feedback.trim_end_matches([':', '\n']).to_owned(), is_final })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hook(line: &str) -> Gate {
        let (event, kind, command) = (GateEvent::TaskCompleted, GateKind::Hook, Gate::shell(line));
        Gate::new(event, kind, command, 1.0)
    }

    #[test]
    fn a_hook_passes_by_any_status_but_2_unless_it_was_killed_or_did_not_start() {
        let passes = |code| hook("test").judge(code, "", "").is_none();
        assert!([0, 1, 3, 125].map(Some).into_iter().all(passes));
        assert!(
            ![Some(2), Some(126), Some(127), Some(137), Some(143), None].into_iter().any(passes)
        );
    }

    #[test]
    fn a_script_is_found_however_its_path_is_quoted() {
        for line in [
            r#""$CLAUDE_PROJECT_DIR"/bin/t.sh"#,
            "x && sh '${CLAUDE_PROJECT_DIR}/bin/t.sh';",
            "./bin/t.sh",
        ] {
            assert!(hook(line).paths().contains(&"bin/t.sh".to_owned()), "{line}");
        }
    }
}
