//! Pi's bare route: an extension that takes each line on a socket for a prompt.

use std::io::Write;
use std::os::unix::net::UnixStream;

use serde_json::json;
use testkit::{Model, World, until};

use super::{Sender, conversation, in_tmux};

const EXTENSION: &str = r#"import { createServer } from "node:net";
import { createInterface } from "node:readline";
export default (pi) => {
  pi.registerMcpServer("paneteam", { command: "paneteam", args: ["mcp"], exposure: "direct" });
  const listen = (input) => createInterface({ input }).on("line", (line) => pi.sendUserMessage(line));
  pi.on("session_start", () => void createServer(listen).listen(SOCKET));
};"#;

pub fn route(world: &World, model: &Model) -> Sender {
    let path = world.root().join("run/pi.sock");
    world.write("mail.mjs", EXTENSION.replace("SOCKET", &json!(path).to_string()));
    in_tmux(world, &["pi", "--extension", "./mail.mjs", "hello"]);
    conversation(model);
    let socket = until("the extension", || UnixStream::connect(&path).ok());
    Box::new(move |_, text| {
        (&socket).write_all(format!("{text}\n").as_bytes()).expect("write the prompt")
    })
}
