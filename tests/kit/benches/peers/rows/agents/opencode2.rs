//! OpenCode 2's own way in: one request to a server that its interface is attached to.

use std::io::{self, Write};
use std::net::TcpStream;

use serde_json::json;
use testkit::{Model, World, until};

use super::{PORT, Sender, conversation, in_tmux};

const PASSWORD: &str = "OPENCODE_PASSWORD=bench";
/// `opencode:bench` in Base64.
const LOGIN: &str = "b3BlbmNvZGU6YmVuY2g=";
const SESSION: &str = "ses_bench";

pub fn route(world: &World, model: &Model) -> Sender {
    let tools = json!({ "type": "local", "command": ["paneteam", "mcp"], "codemode": false });
    world
        .write("opencode.json", json!({ "mcp": { "servers": { "paneteam": tools } } }).to_string());
    let address = format!("127.0.0.1:{PORT}");
    in_tmux(world, &["env", PASSWORD, "opencode2", "serve", "--port", PORT]);
    until("the server", || TcpStream::connect(&address).ok());
    let url = format!("http://{address}");
    in_tmux(
        world,
        &["env", PASSWORD, "opencode2", "--server", &url, "-s", SESSION, "--prompt", "hello"],
    );
    conversation(model);
    Box::new(move |_, text| {
        let body = json!({ "text": text }).to_string();
        let request = format!(
            "POST /api/session/{SESSION}/prompt HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\
             Authorization: Basic {LOGIN}\r\nContent-Type: application/json\r\n\
             Content-Length: {}\r\n\r\n{body}",
            body.len()
        );
        let mut server = TcpStream::connect(&address).expect("reach OpenCode");
        server.write_all(request.as_bytes()).expect("post the prompt");
        io::copy(&mut server, &mut io::sink()).expect("read the answer");
    })
}
