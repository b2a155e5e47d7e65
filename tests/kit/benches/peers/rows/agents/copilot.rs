//! Copilot CLI's bare route: an extension that sends each line from a socket as a prompt.

use std::io::Write;
use std::os::unix::net::UnixStream;

use serde_json::json;
use testkit::{Model, World, until};

use super::{Sender, conversation, in_tmux};

const EXTENSION: &str = r#"import { createServer } from "node:net";
import { createInterface } from "node:readline";
import { joinSession } from "@github/copilot-sdk/extension";
const session = await joinSession();
const send = (prompt) => session.send({ prompt, mode: "immediate" });
createServer((input) => createInterface({ input }).on("line", send)).listen(SOCKET);"#;

pub fn route(world: &World, model: &Model) -> Sender {
    let (plugin, path) = (world.root().join("plugin"), world.root().join("run/copilot.sock"));
    let manifest = json!({ "name": "mail", "extensions": "extensions" });
    world.write(plugin.join("plugin.json"), manifest.to_string());
    let extension = EXTENSION.replace("SOCKET", &json!(path).to_string());
    world.write(plugin.join("extensions/mail/extension.mjs"), extension);
    let server =
        json!({ "command": "paneteam", "args": ["mcp"], "tools": ["*"], "deferTools": "never" });
    let tools = json!({ "mcpServers": { "paneteam": server } });
    world.write(world.home().join(".copilot/mcp-config.json"), tools.to_string());
    let plugin = format!("--plugin-dir={}", plugin.display());
    in_tmux(world, &["env", "COPILOT_CLI_ENABLED_FEATURE_FLAGS=EXTENSIONS", "copilot", &plugin]);

    let socket = until("the extension", || UnixStream::connect(&path).ok());
    let send = move |text: &str| {
        (&socket).write_all(format!("{text}\n").as_bytes()).expect("send the prompt")
    };
    send("hello");
    conversation(model);
    Box::new(move |_, text| send(text))
}
