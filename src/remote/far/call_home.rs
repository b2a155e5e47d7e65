//! A paneteam command of a far member's is run at home, where the team is.

use std::io::{BufReader, Write, stderr, stdin, stdout};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::program::HOME_SOCKET;
use crate::agent::hook_call::HookCall;
use crate::model::Refusal;
use crate::os::paths;
use crate::remote::frames::{Reader, Writer, forward};
use crate::remote::protocol::CommandStep;

/// Runs this process's command at home, if it is a far member's. Its hooks are answered here.
pub fn call_home() -> Option<Result<ExitCode>> {
    let socket = PathBuf::from(std::env::var_os(paths::STATE_VARIABLE)?);
    let arguments = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let arguments = Vec::from_iter(arguments);
    let goes_home = socket.extension()? == HOME_SOCKET
        && !socket.is_dir()
        && arguments.first().is_none_or(|it| it != "hook");
    goes_home.then(|| call(&socket, arguments))
}

fn call(socket: &Path, mut arguments: Vec<String>) -> Result<ExitCode> {
    let lost = || {
        Refusal::new(
            "the link to the team's home is lost",
            "try again once this member has been restarted",
        )
    };
    let is_server = arguments.first().is_some_and(|it| it == "mcp");
    // The adapter that waits for the tools to load is on this host.
    let at = arguments.iter().position(|it| is_server && it == "--runner");
    let mut runner = at.and_then(|at| arguments.drain(at..).nth(1));
    let reads_input = is_server || arguments.iter().any(|it| it == "-" || it.ends_with("=-"));

    let stream = UnixStream::connect(socket).with_context(lost)?;
    let writer = Writer::new(stream.try_clone()?);
    writer.send(&CommandStep::Start(arguments)).with_context(lost)?;
    std::thread::spawn(move || {
        if reads_input {
            forward(stdin(), |piece| writer.send_bytes(&CommandStep::Input, piece));
        }
        writer.send(&CommandStep::Input)
    });
    let mut reader = Reader::new(BufReader::new(stream));
    loop {
        let (step, body) =
            (reader.receive().with_context(lost)?, reader.body().with_context(lost)?);
        match step {
            CommandStep::End(code) => return Ok(ExitCode::from(code)),
            CommandStep::ErrorOutput => stderr().write_all(&body)?,
            _ => stdout().write_all(&body).and_then(|()| stdout().flush())?,
        }
        let lists_tools =
            |_: &mut String| String::from_utf8_lossy(&body).contains("\"inputSchema\"");
        if let Some(socket) = runner.take_if(lists_tools) {
            HookCall::report_tools_listed(socket.into());
        }
    }
}
