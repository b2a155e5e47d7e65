//! Claude Code's status line, whose command is the only one that is told of money, the context's
//! fill and a subscription's windows while the session runs.

use serde_json::{Value, json};

use super::settings::Settings;
use crate::agent::Setup;
use crate::model::{Dollars, PlanWindow, percent};

/// A subagent can spend for a long time with no message in the main conversation, which is what runs
/// the command. So under a budget it is also run this often.
const REFRESH_SECONDS: u64 = 5;

/// What the command is given. A field that is missing or has another type is `None`.
#[derive(Debug, Default, PartialEq)]
pub struct Reading {
    pub conversation: String,
    pub cost: Option<Dollars>,
    pub context: Option<u8>,
    pub windows: [Option<PlanWindow>; 2],
}

impl Reading {
    pub fn new(input: &Value) -> Self {
        Self {
            conversation: input["session_id"].as_str().unwrap_or_default().to_owned(),
            cost: input["cost"]["total_cost_usd"].as_f64().map(Dollars::from),
            context: input["context_window"]["used_percentage"].as_f64().and_then(percent),
            windows: ["five_hour", "seven_day"].map(|name| {
                let window = &input["rate_limits"][name];
                PlanWindow::new(window["used_percentage"].as_f64(), window["resets_at"].as_i64())
            }),
        }
    }
}

/// Returns our `statusLine` setting. It replaces the user's command, so it runs that too. Claude Code
/// keeps the user's other keys, such as `padding`.
pub fn setting(setup: &Setup<'_>, socket: &str) -> Value {
    let settings = Settings::load(&setup.spec.folder, setup.env);
    // This flag may shut out the file that the command is in.
    let has_all_sources = !setup.spec.command.iter().any(|it| it.starts_with("--setting-sources"));
    let own = settings.values("/statusLine/command").next().filter(|_| has_all_sources);
    let command = command(setup.paneteam, socket, own.and_then(|(_, it)| it.as_str()));
    let mut setting = json!({ "type": "command", "command": command });
    if setup.has_cost_budget {
        let own = settings.values("/statusLine/refreshInterval").next();
        let seconds = own.and_then(|(_, it)| it.as_u64()).unwrap_or(REFRESH_SECONDS);
        setting["refreshInterval"] = seconds.clamp(1, REFRESH_SECONDS).into();
    }
    setting
}

/// The runner is told first, and the user's command is not even parsed until then. So nothing that
/// it does can keep a reading from the runner.
fn command(paneteam: &str, socket: &str, own: Option<&str>) -> String {
    let report = shlex::try_join([paneteam, "hook", socket, "--status-line"]).unwrap_or_default();
    let feed = r#"printf '%s\n' "$paneteam_input""#;
    match own.and_then(|own| shlex::try_quote(own).ok()) {
        Some(own) => format!("paneteam_input=$(cat); {feed} | {report}; {feed} | eval {own}"),
        None => report,
    }
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn missing_and_changed_fields_are_unknown() {
        let changed = json!({
            "cost": { "total_cost_usd": "1.5" },
            "context_window": { "used_percentage": -1 },
            "rate_limits": { "five_hour": { "used_percentage": 3 }, "seven_day": [] },
        });
        for input in [json!(null), json!({ "cost": 3 }), changed] {
            assert_eq!(Reading::new(&input), Reading::default());
        }
    }

    #[test]
    fn the_report_comes_first_whatever_the_users_command_is() {
        for (own, shown) in [("printf '%s' \"it's\" # note", "it's"), ("exit 3", ""), ("if ('", "")]
        {
            let line = command("echo", "a socket", Some(own));
            let output = Command::new("sh").args(["-c", &line]).stdin(Stdio::null()).output();
            let printed = String::from_utf8(output.unwrap().stdout).unwrap();
            assert_eq!(printed, format!("hook a socket --status-line\n{shown}"));
        }
    }
}
