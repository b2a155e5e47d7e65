//! The routes by which an alert reaches the user. The supervisor and `doctor --notify` share them.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;

use crate::display;
use crate::model::{Alert, Gate, TeamName, text};
use crate::os::{self, Environment, command};

const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct AlertRoutes {
    pub team: TeamName,
    pub folder: PathBuf,
    pub env: Environment,
    /// Where `paneteam web` is running, if it is.
    pub web_address: Option<String>,
}

pub struct Failure {
    /// This continues a sentence about the command, as in "exited with status 1".
    pub how: String,
    /// This is empty, or a colon and the last line of the command's standard error.
    pub said: String,
}

impl AlertRoutes {
    pub fn ring_bell(&self) {
        os::terminal::show("\x07");
    }

    /// Returns how many terminals were asked to show a notification.
    pub fn notify_terminals(&self, body: &str) -> anyhow::Result<usize> {
        display::notify_terminals(&self.env, &self.title(), body)
    }

    /// Returns `None` if the system's program for notifications is not installed.
    pub fn notify_system(&self, body: &str) -> Option<Result<(), Failure>> {
        self.run(&os::notification_command(&self.title(), body), "")
    }

    /// Runs the user's shell line. Returns `None` if there is no shell.
    pub fn run_command(
        &self,
        line: &str,
        at: Timestamp,
        alert: &Alert,
    ) -> Option<Result<(), Failure>> {
        let Alert { kind, member, text } = alert;
        let link = self.web_address.as_ref().map(|it| format!("{it}/#/{}", alert.page(&self.team)));
        let event = json!({
            "team": self.team, "at": at, "kind": kind, "member": member, "text": text, "link": link,
        });
        self.run(&Gate::shell(line), &format!("{event}\n"))
    }

    fn title(&self) -> String {
        format!("paneteam: {}", self.team)
    }

    fn run(&self, words: &[String], input: &str) -> Option<Result<(), Failure>> {
        let mut command = self.env.command(&self.env.find(&words[0], &self.folder)?);
        command.args(&words[1..]).current_dir(&self.folder);
        let (how, said) = match command::run_within(TIMEOUT, &mut command, input.as_bytes()) {
            Ok(command::Finished { exit: Some(exit), .. }) if exit.success() => {
                return Some(Ok(()));
            }
            Ok(command::Finished { exit: Some(exit), stderr, .. }) => {
                let said = stderr.lines().last().map(|line| format!(": {}", text::line(line, 200)));
                (os::process::describe_exit(exit), said.unwrap_or_default())
            }
            Ok(_) => (format!("did not finish in {} s", TIMEOUT.as_secs()), String::new()),
            Err(error) => (format!("could not be run: {error}"), String::new()),
        };
        Some(Err(Failure { how, said }))
    }
}
