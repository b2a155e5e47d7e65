//! Mail to an idle agent other than Claude Code, until its model has the request that holds it.
//!
//! Each is set against its own bare route, with no paneteam: one frame to Codex's app server, one
//! request to OpenCode's server, and for Gemini CLI a typed line whose hook prints a file.
//! There too it has the team's tools, which it describes anew in each request, and the time includes
//! the start of a process that sends.

mod copilot;
mod opencode2;
mod pi;

use std::io::{self, Write};
use std::net::TcpStream;
use std::os::unix::net::UnixStream;
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use testkit::{Model, Reply, Run, World, until};

use crate::contenders::{await_members, command, world};
use crate::release::paired;
use crate::sampling::{Side, medians};
use crate::table::{Line, Target};

const ROUNDS: usize = 20;
/// For an agent to end its turn, and to finish drawing and saving.
const AFTERMATH: Duration = Duration::from_millis(1500);
/// Gemini CLI takes an Enter that comes sooner for part of a paste.
const BEFORE_ENTER: Duration = Duration::from_millis(150);
const PORT: &str = "4096";

type Sender = Box<dyn Fn(&World, &str)>;
type Route = fn(&World, &Model) -> Sender;

const AGENTS: [(&str, &str, Route); 6] = [
    ("Codex", "codex", codex),
    ("OpenCode", "opencode", opencode),
    ("Gemini CLI", "gemini", gemini),
    ("OpenCode 2", "opencode2", opencode2::route),
    ("Pi", "pi", pi::route),
    ("Copilot CLI", "copilot", copilot::route),
];

fn title(name: &str) -> String {
    format!("`send`, until an idle {name} asks its model")
}

pub fn measure() -> Vec<Line> {
    let line = |(name, agent, route): (&str, &str, Route)| {
        let [[ours], [bare]] = medians(
            ROUNDS,
            [&|| side(|world, _| ours(world, agent)), &|| {
                side(|world, model| bare(world, model, agent, route))
            }],
        );
        let line = Line::new(title(name), "ms");
        line.ours(ours).peer("its bare route", bare).target(Target::AbovePeer(10.0))
    };
    AGENTS.map(line).into()
}

pub fn against_release() -> Vec<Line> {
    let lines = |(name, agent, _): (&str, &str, Route)| {
        paired(ROUNDS / 2, [title(name)], || side(|world, _| ours(world, agent)))
    };
    // The last release has no OpenCode 2.
    AGENTS.into_iter().filter(|it| it.1 != "opencode2").flat_map(lines).collect()
}

fn side(set_up: impl Fn(&World, &Model) -> Sender) -> Side<1> {
    let world = world();
    let model = world.agents(|_| Reply::text("ok"));
    let send = set_up(&world, &model);
    sleep(AFTERMATH);
    Box::new(move |round| {
        let (text, start) = (format!("message-{round:03}"), Instant::now());
        send(&world, &text);
        let at = model.wait_for(&text, |request| request.text.contains(&text)).at;
        sleep(AFTERMATH);
        [at - start]
    })
}

fn ours(world: &World, agent: &str) -> Sender {
    if agent == "opencode2" {
        let team = "[[member]]\nname = 'lead'\nagent = 'opencode'\ncommand = ['opencode2']";
        world.write("paneteam.toml", team);
        world.paneteam(&["up", "-d"]).ok();
    } else {
        world.paneteam(&["up", "-d", "--with", agent]).ok();
    }
    await_members(world, "idle");
    Box::new(|world, text| {
        drop(Run::of(&mut command(world, "paneteam", &["send", "lead", text])).ok())
    })
}

fn bare(world: &World, model: &Model, agent: &str, route: Route) -> Sender {
    world.write("paneteam.toml", "[[member]]\nname = 'lead'\ncommand = ['cat']");
    world.paneteam(&["up", "-d"]).ok();
    world.paneteam(&["down"]).ok();
    let send = route(world, model);
    // Gemini CLI's route already starts a process, which is tmux.
    if agent == "gemini" {
        return send;
    }
    Box::new(move |world, text| {
        Run::of(&mut world.command("true")).ok();
        send(world, text);
    })
}

fn in_tmux(world: &World, command: &[&str]) {
    world.tmux(&[&["new-session", "-d", "-x", "200", "-y", "50"], command].concat()).ok();
}

/// The conversation that the agent's opening prompt has begun.
fn conversation(model: &Model) -> String {
    model.wait_for("the opening prompt", |_| true).session
}

fn codex(world: &World, model: &Model) -> Sender {
    let path = world.root().join("run/codex.sock");
    let tools = "mcp_servers.paneteam={command='paneteam',args=['mcp'],required=true}";
    let address = format!("unix://{}", path.display());
    in_tmux(world, &["codex", "app-server", "--listen", &address, "-c", tools]);
    let mut socket = until("the app server", || UnixStream::connect(&path).ok());
    let upgrade = "GET / HTTP/1.1\r\nHost: codex\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\
        Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n";
    socket.write_all(upgrade.as_bytes()).expect("open the WebSocket");
    let mut answers = socket.try_clone().expect("share the socket");
    thread::spawn(move || io::copy(&mut answers, &mut io::sink()));
    in_tmux(world, &["codex", "--remote", &address, "hello"]);
    let thread = conversation(model);

    // A text frame with a length of 16 bits, and a mask of zeros.
    let post = move |message: Value| {
        let text = format!("{:126}", message.to_string());
        let length = u16::try_from(text.len()).expect("a short message").to_be_bytes();
        (&socket)
            .write_all(&[&[0x81, 0xfe], &length[..], &[0; 4], text.as_bytes()].concat())
            .expect("write a frame");
    };
    post(
        json!({ "id": 0, "method": "initialize", "params": { "clientInfo": { "name": "bench", "version": "1" } } }),
    );
    post(json!({ "method": "initialized" }));
    Box::new(move |_, text| {
        let params = json!({ "threadId": thread, "input": [{ "type": "text", "text": text }] });
        post(json!({ "id": text, "method": "turn/start", "params": params }));
    })
}

fn opencode(world: &World, model: &Model) -> Sender {
    let tools =
        json!({ "mcp": { "paneteam": { "type": "local", "command": ["paneteam", "mcp"] } } });
    world.write("opencode.json", tools.to_string());
    in_tmux(world, &["opencode", "--port", PORT, "--prompt", "hello"]);
    let session = conversation(model);
    Box::new(move |_, text| {
        let body = json!({ "parts": [{ "type": "text", "text": text }] }).to_string();
        let request = format!(
            "POST /session/{session}/prompt_async HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\
             Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
        let mut server = TcpStream::connect(format!("127.0.0.1:{PORT}")).expect("reach OpenCode");
        server.write_all(request.as_bytes()).expect("post the prompt");
        io::copy(&mut server, &mut io::sink()).expect("read the answer");
    })
}

fn gemini(world: &World, model: &Model) -> Sender {
    let hook = json!([{ "hooks": [{ "type": "command", "command": "cat mail.json" }] }]);
    let tools = json!({ "paneteam": { "command": "paneteam", "args": ["mcp"] } });
    let extension = world.home().join(".gemini/extensions/mail");
    world.write(
        extension.join("gemini-extension.json"),
        json!({ "name": "mail", "version": "1", "mcpServers": tools }).to_string(),
    );
    world.write(
        extension.join("hooks/hooks.json"),
        json!({ "hooks": { "BeforeAgent": hook } }).to_string(),
    );
    world.write("mail.json", "{}");
    in_tmux(world, &["gemini", "-i", "hello"]);
    conversation(model);
    Box::new(|world, text| {
        world.write(
            "mail.json",
            json!({ "hookSpecificOutput": { "additionalContext": text } }).to_string(),
        );
        world.tmux(&["send-keys", "-l", "New team mail."]).ok();
        sleep(BEFORE_ENTER);
        world.tmux(&["send-keys", "Enter"]).ok();
    })
}
