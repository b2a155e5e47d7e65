//! A command that has run to its end, and the usual assertions on it.

use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{fmt, thread};

use serde_json::Value;

use crate::wait::DEADLINE;

#[derive(Clone, Debug)]
pub struct Run {
    /// As a shell gives it: 128 plus the signal's number if a signal ended the command.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    command: String,
}

impl Run {
    /// Runs `command` and collects its output. Panics if it cannot start, or hangs.
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        Self::finished(command, b"")
    }

    /// [`Run::of`], with `input` as the command's standard input.
    #[track_caller]
    pub fn with_input(command: &mut Command, input: &[u8]) -> Self {
        Self::finished(command.stdin(Stdio::piped()), input)
    }

    /// Asserts exit 0, and returns standard output without its last newline.
    #[track_caller]
    pub fn ok(&self) -> String {
        assert!(self.code == 0, "expected exit 0 of {self}");
        self.stdout.strip_suffix('\n').unwrap_or(&self.stdout).to_owned()
    }

    /// Asserts exit 1, and returns standard error.
    #[track_caller]
    pub fn refused(&self) -> String {
        assert!(self.code == 1, "expected exit 1 of {self}");
        self.stderr.clone()
    }

    /// Asserts exit 0, and parses standard output as one JSON value.
    #[track_caller]
    pub fn json(&self) -> Value {
        self.parsed(serde_json::from_str(&self.ok()))
    }

    /// Asserts exit 0, and parses each line of standard output as JSON.
    #[track_caller]
    pub fn json_lines(&self) -> Vec<Value> {
        self.parsed(self.ok().lines().map(serde_json::from_str).collect())
    }

    #[track_caller]
    fn parsed<T>(&self, result: serde_json::Result<T>) -> T {
        match result {
            Ok(value) => value,
            Err(error) => panic!("expected JSON ({error}) of {self}"),
        }
    }

    #[track_caller]
    fn finished(command: &mut Command, input: &[u8]) -> Self {
        // Twice the deadline, so that a command with a timeout of its own gets to explain itself.
        match Self::attempt(command, input, DEADLINE * 2) {
            Ok(run) => run,
            Err(error) => panic!("`{}`: {error}", command_line(command)),
        }
    }

    /// Never panics. A command that outlasts `limit` is left for its world to end.
    pub(crate) fn attempt(
        command: &mut Command,
        input: &[u8],
        limit: Duration,
    ) -> io::Result<Self> {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        if let Some(mut stdin) = child.stdin.take() {
            let input = input.to_vec();
            // A command may refuse its input without reading it, so a broken pipe is no failure.
            thread::spawn(move || stdin.write_all(&input));
        }
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send(child.wait_with_output()));
        let output = receiver
            .recv_timeout(limit)
            .map_err(|_| io::Error::other(format!("still running after {limit:?}")))??;
        Ok(Self {
            code: output.status.code().unwrap_or(128 + output.status.signal().unwrap_or(0)),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
            command: command_line(command),
        })
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { code, stdout, stderr, command } = self;
        write!(f, "`{command}`: exit {code}\n--- stdout\n{stdout}--- stderr\n{stderr}")
    }
}

fn command_line(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    words.map(|word| format!("{:.200}", word.to_string_lossy())).collect::<Vec<_>>().join(" ")
}
