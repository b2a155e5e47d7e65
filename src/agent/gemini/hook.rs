//! Gemini CLI's hooks. Each passes its input to the runner as one line, and prints the answer.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::agent::feed::Post;
use crate::agent::json;

pub const SOCKET_KIND: &str = "gem";
pub const EDITING_TOOLS: [&str; 2] = ["replace", "write_file"];
/// The tools by which it can spawn a member.
pub const SPAWNING_TOOLS: [&str; 2] = ["mcp_paneteam_spawn_teammate", "run_shell_command"];
pub const SUBAGENT_TOOL: &str = "invoke_agent";
/// After a minute Gemini CLI gives up on a hook, and lets the call go ahead.
const PATIENCE: Duration = Duration::from_secs(45);
/// Set for a Gemini CLI that a member runs in its shell, which has our hooks too.
const NESTED: [&str; 2] = ["GEMINI_CLI_IN_SHELL", "GEMINI_CLI_NESTED_SESSION"];

#[derive(Deserialize)]
#[serde(tag = "hook_event_name")]
pub enum Input {
    SessionStart {
        session_id: String,
        transcript_path: PathBuf,
    },
    BeforeAgent {
        session_id: String,
        transcript_path: PathBuf,
        prompt: String,
    },
    BeforeTool {
        tool_name: String,
        tool_input: Value,
    },
    AfterTool {
        tool_name: String,
    },
    AfterAgent {
        prompt_response: String,
    },
    Notification {
        message: String,
        #[serde(default)]
        details: Value,
    },
    /// From our MCP server: its tools have been asked for.
    #[serde(untagged)]
    Listed {
        #[expect(dead_code, reason = "it tells this line from any other")]
        signal: String,
    },
}

pub fn is_socket(runner: &Path) -> bool {
    runner.extension().is_some_and(|it| it == SOCKET_KIND)
}

/// What a hook prints for `input`. A tool call that the runner does not answer is refused.
pub fn relay(input: &[u8], runner: &Path) -> Vec<u8> {
    let mut answer = Vec::new();
    if NESTED.iter().all(|name| std::env::var_os(name).is_none()) {
        let _gone = UnixStream::connect(runner).and_then(|mut stream| {
            stream.set_read_timeout(Some(PATIENCE))?;
            stream.write_all(&[input.trim_ascii(), b"\n"].concat())?;
            stream.read_to_end(&mut answer)
        });
        if answer.is_empty() && json::names_event(input, "BeforeTool") {
            return refusing("paneteam could not check this call. Try it again.")
                .to_string()
                .into();
        }
    }
    answer
}

/// The runner's end. The hook waits until its connection is dropped.
pub fn receive(stream: UnixStream, post: &Post<(Input, UnixStream)>) {
    let (mut line, patience) = (Vec::new(), Some(Duration::from_secs(5)));
    // macOS refuses these once the other end has closed, when they are not needed.
    let _ = (stream.set_read_timeout(patience), stream.set_write_timeout(patience));
    let _cut_short = BufReader::new(&stream).read_until(b'\n', &mut line);
    if let Ok(input) = json::parse(&line) {
        post.send((input, stream));
    }
}

/// The answer that adds `context` to a prompt or a tool's result, and shows `caption` in the pane.
pub fn adding(context: &str, caption: &str) -> Value {
    json!({ "hookSpecificOutput": { "additionalContext": context }, "systemMessage": caption })
}

/// The answer that leaves a call to Gemini CLI's own rules.
pub fn passing() -> Value {
    json!({})
}

pub fn refusing(reason: &str) -> Value {
    json!({ "decision": "deny", "reason": reason })
}
