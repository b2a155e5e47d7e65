//! A client of `paneteam mcp`, which speaks to it on standard input and output as an agent would.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::World;

/// Dropping it hangs up, and waits for the server to end.
pub struct McpClient {
    server: Child,
    replies: BufReader<ChildStdout>,
}

impl World {
    /// Starts the MCP server as `member`, and greets it.
    #[track_caller]
    pub fn mcp(&self, member: &str) -> McpClient {
        let mut command = self.command(self.bin().join("paneteam"));
        command.args(["mcp", "--as", member]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = command.spawn().expect("start the MCP server");
        let replies = BufReader::new(server.stdout.take().expect("a pipe"));
        let mut client = McpClient { server, replies };
        let hello = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": { "name": "test", "version": "1" },
        });
        assert_eq!(client.request("initialize", hello)["serverInfo"]["name"], "paneteam");
        client.write(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        client
    }
}

impl McpClient {
    /// The `result` of the server's answer.
    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.write(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        let mut line = String::new();
        self.replies.read_line(&mut line).expect("read from the MCP server");
        serde_json::from_str::<Value>(&line).expect("an answer in JSON")["result"].take()
    }

    /// The text of a tool's result, or of its error.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let result = self.request("tools/call", json!({ "name": tool, "arguments": arguments }));
        let Some(text) = result["content"][0]["text"].as_str() else {
            panic!("`{tool}` gave no text: {result}")
        };
        if result["isError"] == true { Err(text.into()) } else { Ok(text.into()) }
    }

    /// Closes the server's input, and says whether it then ended well.
    pub fn hang_up(&mut self) -> bool {
        self.server.wait().is_ok_and(|exit| exit.success())
    }

    #[track_caller]
    fn write(&mut self, message: &Value) {
        let input = self.server.stdin.as_mut().expect("a pipe");
        input.write_all(format!("{message}\n").as_bytes()).expect("write to the MCP server");
    }
}

impl Drop for McpClient {
    fn drop(&mut self) {
        self.hang_up();
    }
}
