//! How an agent's hook reaches the runner. `paneteam hook` sends one line on the runner's socket and
//! prints the answer. It knows no agent: the member's adapter reads the call and answers it.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::os::OrLog;

/// An agent gives up on a hook after a minute, and then lets the call go ahead.
const GUARD_TIMEOUT: Duration = Duration::from_secs(45);

#[derive(Serialize, Deserialize)]
pub struct HookCall {
    pub purpose: Purpose,
    /// The variables that the adapter has asked for, if they are set.
    pub env: BTreeMap<String, String>,
    pub input: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Purpose {
    Report,
    /// The tool call must not go ahead without an answer.
    Guard,
    /// The hook waits in the background until there is mail to wake the model with.
    Listen,
    /// This comes from a plugin of ours, which waits for its next order.
    TakeOrder,
    /// This comes from our MCP server, when the agent has asked for its tools.
    ToolsListed,
    /// The input is that of Claude Code's status line.
    StatusLine,
}

#[derive(Default, Serialize, Deserialize)]
pub struct HookAnswer {
    pub stdout: String,
    /// With this, the hook prints it on standard error and exits with status 2.
    pub complaint: Option<String>,
}

impl HookCall {
    /// Tells the adapter at `socket` that its agent has asked for our tools, without waiting.
    pub fn report_tools_listed(socket: std::path::PathBuf) {
        let call =
            Self { purpose: Purpose::ToolsListed, env: BTreeMap::new(), input: String::new() };
        std::thread::spawn(move || call.send(&socket));
    }

    /// Returns `None` if no runner answers.
    pub fn send(&self, socket: &Path) -> Option<HookAnswer> {
        let mut stream = UnixStream::connect(socket).ok()?;
        stream.set_read_timeout((self.purpose == Purpose::Guard).then_some(GUARD_TIMEOUT)).ok()?;
        stream.write_all((serde_json::to_string(self).ok()? + "\n").as_bytes()).ok()?;
        serde_json::from_str(&std::io::read_to_string(stream).ok()?).ok()
    }

    /// Returns `None` for a line that is no call of ours.
    pub(super) fn receive(stream: UnixStream) -> Option<(Self, WaitingHook)> {
        let (mut line, timeout) = (String::new(), Some(Duration::from_secs(5)));
        let _macos_refuses_once_closed =
            (stream.set_read_timeout(timeout), stream.set_write_timeout(timeout));
        BufReader::new(&stream).read_line(&mut line).or_log("receive a hook's call")?;
        // Claude Code itself connects here after a `SendMessage`, so other lines are expected.
        let call = serde_json::from_str(&line).ok()?;
        Some((call, WaitingHook { stream, answer: HookAnswer::default() }))
    }
}

/// A hook that waits for its answer. The answer is sent on drop, and is empty unless one was set.
pub(super) struct WaitingHook {
    stream: UnixStream,
    answer: HookAnswer,
}

impl WaitingHook {
    pub fn print(mut self, json: Option<serde_json::Value>) {
        self.answer.stdout = json.map(|json| json.to_string()).unwrap_or_default();
    }

    pub fn print_error(mut self, text: String) {
        self.answer.complaint = Some(text);
    }
}

impl Drop for WaitingHook {
    fn drop(&mut self) {
        let _hook_has_ended =
            self.stream.write_all(&serde_json::to_vec(&self.answer).unwrap_or_default());
    }
}
