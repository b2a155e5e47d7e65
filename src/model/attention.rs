//! When a person is needed, and telling them once.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Event, MemberName, text};

/// Why a person is called.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    Permission,
    Question,
    /// Any other dialog, such as whether to trust the folder.
    Dialog,
    /// A usage limit, a login that has expired, or another error of the model's API.
    Limit,
    Failure,
    Mail,
    Done,
}

/// A tool call that waits for a person's permission.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    pub id: String,
    pub tool: String,
    pub input: Value,
    pub since: Timestamp,
    /// It takes more than a yes, so it can be approved only in the pane.
    pub is_question: bool,
}

/// One call for a person.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Alert {
    pub kind: Need,
    pub member: Option<MemberName>,
    pub text: String,
}

/// What has been called already, so that a limit that is met again and again is called once.
#[derive(Debug, Default)]
pub struct Alerts(BTreeMap<MemberName, (Need, String)>);

/// How the user wants to be called.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Notify {
    /// Whether the terminal's bell rings.
    pub bell: bool,
    /// Whether the desktop shows a notification.
    pub desktop: bool,
    /// A shell line, which gets each alert as JSON.
    pub command: Option<String>,
}

impl Default for Notify {
    fn default() -> Self {
        Self { bell: true, desktop: true, command: None }
    }
}

impl Prompt {
    /// Every argument, whole, each starting a line.
    pub fn arguments(&self) -> String {
        let Some(arguments) = self.input.as_object() else { return self.input.to_string() };
        let show = |(name, value): (&String, &Value)| {
            let value = value.as_str().map_or(value.to_string(), |it| it.replace('\n', "\n    "));
            format!("{name}: {value}\n")
        };
        arguments.iter().map(show).collect()
    }

    /// The call on one line, with its main argument: "Bash: git push".
    pub fn line(&self, columns: usize) -> String {
        let main = ["command", "file_path", "url"].iter().find_map(|key| self.input[key].as_str());
        let main = main.or(self.input["questions"][0]["question"].as_str());
        text::line(
            &format!("{}: {}", self.tool, main.map_or(self.input.to_string(), str::to_owned)),
            columns,
        )
    }
}

impl Alerts {
    /// The alerts for one change.
    pub fn of(&mut self, events: &[Event]) -> Vec<Alert> {
        let mut alerts: Vec<Alert> = Vec::new();
        for event in events {
            match event {
                Event::State { member, state, reason, need, .. } => {
                    let Some(kind) = need.or(state.need()) else {
                        // It has gone on, so the same call again is a new prompt.
                        self.0.retain(|name, last| name != member || last.0 != Need::Permission);
                        continue;
                    };
                    let reason = reason.clone().unwrap_or_default();
                    let is_repeat = match self.0.insert(member.clone(), (kind, reason.clone())) {
                        Some((Need::Limit, _)) => kind == Need::Limit,
                        last => kind == Need::Permission && last == Some((kind, reason.clone())),
                    };
                    let verb = if kind == Need::Failure { "has failed" } else { "is waiting" };
                    let text = format!("{member} {verb}: {reason}");
                    if !is_repeat {
                        alerts.push(Alert { kind, member: Some(member.clone()), text });
                    }
                }
                Event::Answer { member, .. } => drop(self.0.remove(member)),
                // The notice of a failure comes in the same change as the failure.
                Event::Mail { message, .. }
                    if message.to.is_user() && alerts.iter().all(|it| it.kind != Need::Failure) =>
                {
                    let text = format!("{}: {}", message.from, text::line(&message.text, 300));
                    alerts.push(Alert {
                        kind: Need::Mail,
                        member: Some(message.from.name.clone()),
                        text,
                    });
                }
                _ => {}
            }
        }
        alerts
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::State;

    /// How many alerts these states make, if each need has the same reason.
    fn calls(needs: &[Option<Need>]) -> usize {
        let state = |&need: &Option<Need>| Event::State {
            member: "api".parse().unwrap(),
            state: if need.is_some() { State::Waiting } else { State::Working },
            reason: need.map(|_| "cargo test".to_owned()),
            need,
            unfinished: true,
        };
        Alerts::default().of(&Vec::from_iter(needs.iter().map(state))).len()
    }

    #[test]
    fn a_prompt_calls_each_time_that_it_opens_and_a_limit_only_once() {
        let (prompt, limit) = (Some(Need::Permission), Some(Need::Limit));
        assert_eq!(calls(&[prompt, prompt]), 1);
        assert_eq!(calls(&[prompt, None, prompt]), 2);
        assert_eq!(calls(&[limit, None, limit]), 1);
    }
}
