//! Passing messages between Codex's interface, on a WebSocket, and its app server, on pipes.
//!
//! The socket takes one connection and is then removed. The server ends when its input does, so it
//! outlives neither the interface nor the runner.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use anyhow::{Context, Result};
use serde_json::Value;
use tungstenite::protocol::{Role, WebSocketConfig};
use tungstenite::{Message, WebSocket};

use super::{hook, settings};
use crate::agent::hook_call::{HookCall, WaitingHook};
use crate::agent::socket::{AgentSocket, EventSender, line_writer};
use crate::os::{OrLog, files};

/// The start of the id of each request of our own. The interface is not shown the answers.
pub const OUR_ID_PREFIX: &str = "paneteam-";

pub enum RelayEvent {
    /// The interface has asked for a thread, by a request with this id.
    Opening(Value),
    Server(Value),
    /// Our hook asks about a call.
    Hook(HookCall, WaitingHook),
    InterfaceEnded,
    ServerEnded,
}

/// Starts `server`, and returns the channel that writes to it. Unless `asks_for_trust` is set, the
/// interface is not shown our hook, since it would ask about it.
pub fn start(
    agent_socket: &AgentSocket<RelayEvent>,
    mut server: Command,
    log: File,
    overrides: Value,
    asks_for_trust: bool,
) -> Result<Sender<Value>> {
    let (input, to_server) = std::io::pipe()?;
    let (from_server, output) = std::io::pipe()?;
    server.stdin(input).stdout(Stdio::from(output)).stderr(log);
    let to_server = line_writer(to_server);
    let (stream_sender, interface) = channel();

    let mut for_first_caller = Some((to_server.clone(), stream_sender));
    let socket = agent_socket.path().to_owned();
    agent_socket.listen(move |stream, sender| {
        let Some((to_server, stream_sender)) = for_first_caller.take() else { return };
        files::remove_file(&socket).or_log("remove the socket of Codex's interface");
        pass_requests(stream, &stream_sender, &overrides, &to_server, sender)
            .or_log("pass on the requests of Codex's interface");
        sender.send(RelayEvent::InterfaceEnded);
        let _ended_first = to_server.send(Value::Null);
    })?;
    let sender = agent_socket.sender();
    // The thread that waits for the server also starts it, so that the runner's loop does not reap
    // it.
    thread::spawn(move || {
        let child = server.spawn().or_log("start Codex's app server");
        drop(server);
        pass_answers(BufReader::new(from_server), &interface, &sender, !asks_for_trust)
            .or_log("read from Codex's app server");
        let _reaped = child.map(|mut child| child.wait());
        sender.send(RelayEvent::ServerEnded);
    });
    Ok(to_server)
}

fn unlimited() -> Option<WebSocketConfig> {
    Some(WebSocketConfig::default().max_message_size(None).max_frame_size(None))
}

fn pass_requests(
    stream: UnixStream,
    stream_sender: &Sender<UnixStream>,
    overrides: &Value,
    to_server: &Sender<Value>,
    sender: &EventSender<RelayEvent>,
) -> Result<()> {
    let mut socket =
        tungstenite::accept_with_config(stream, unlimited()).ok().context("no handshake")?;
    stream_sender.send(socket.get_ref().try_clone()?)?;
    // Reading fails when the interface ends, and sending when the server does.
    while let Ok(message) = socket.read() {
        let Message::Text(text) = message else { continue };
        let mut request: Value = serde_json::from_str(&text)?;
        if settings::opens_thread(&request) {
            settings::apply(overrides, &mut request);
            sender.send(RelayEvent::Opening(request["id"].clone()));
        }
        if to_server.send(request).is_err() {
            break;
        }
    }
    Ok(())
}

fn pass_answers(
    server: impl BufRead,
    interface: &Receiver<UnixStream>,
    sender: &EventSender<RelayEvent>,
    hides_hook: bool,
) -> Result<()> {
    let Ok(stream) = interface.recv() else { return Ok(()) };
    let mut socket = WebSocket::from_raw_socket(stream, Role::Server, unlimited());
    for line in server.lines() {
        let mut line = line?;
        let Ok(message) = serde_json::from_str::<Value>(&line) else { continue };
        let is_ours = message["id"].as_str().is_some_and(|id| id.starts_with(OUR_ID_PREFIX));
        if let Some(shown) = hides_hook.then(|| hook::list_without_ours(&message)).flatten() {
            line = shown.to_string();
        }
        // A delta comes for every few words, and is not worth waking the runner for.
        let method = message["method"].as_str().unwrap_or_default();
        if !method.ends_with("Delta") && !method.ends_with("/delta") {
            sender.send(RelayEvent::Server(message));
        }
        if !is_ours && socket.send(Message::text(line)).is_err() {
            // The interface has ended.
            break;
        }
    }
    Ok(())
}
