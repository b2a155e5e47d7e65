//! `paneteam web` in a world, and requests to it that no browser would make.
//!
//! Requests are in HTTP/1.0, in which a response is never chunked and ends with its connection.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStdout, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

use crate::{DEADLINE, World};

pub struct WebServer {
    /// This is the address that it has printed, with the token.
    pub address: String,
    pub port: u16,
    pub token: String,
    child: Child,
    output: BufReader<ChildStdout>,
    printed: String,
}

impl World {
    /// Starts `paneteam web` with these options, and waits for its address.
    #[track_caller]
    pub fn web(&self, options: &[&str]) -> WebServer {
        let mut command = self.command(self.bin().join("paneteam"));
        let mut child =
            command.arg("web").args(options).stdout(Stdio::piped()).spawn().expect("start it");
        let mut output = BufReader::new(child.stdout.take().expect("a pipe"));
        let mut printed = String::new();
        let address = loop {
            assert!(output.read_line(&mut printed).is_ok_and(|it| it > 0), "no address: {printed}");
            if let Some(start) = printed.find("http://127.0.0.1:") {
                break printed[start..].trim_end().to_owned();
            }
        };
        let (origin, token) = address.split_once("/#token=").expect("a token");
        let port = origin.rsplit(':').next().and_then(|it| it.parse().ok()).expect("a port");
        WebServer { token: token.to_owned(), address, port, child, output, printed }
    }
}

impl WebServer {
    pub fn pid(&self) -> i32 {
        self.child.id() as i32
    }

    pub fn origin(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// Ends it, and returns all that it has printed.
    pub fn stop(mut self) -> String {
        kill(Pid::from_raw(self.pid()), Signal::SIGTERM).expect("signal it");
        self.output.read_to_string(&mut self.printed).expect("read its output");
        self.child.wait().expect("wait for it");
        self.printed
    }

    /// Returns a client with the server's own `Host` and `Origin`, which has not signed in.
    pub fn stranger(&self) -> WebClient {
        let client = WebClient { port: self.port, headers: Vec::new() };
        client.with("Host", &format!("127.0.0.1:{}", self.port)).with("Origin", &self.origin())
    }

    #[track_caller]
    pub fn sign_in(&self) -> WebClient {
        let response = self.stranger().post("/api/session", &json!({ "token": self.token }));
        let key = response.json()["key"].take();
        let cookie = response.header("set-cookie").split(';').next().expect("a cookie");
        self.stranger().with("Cookie", cookie).with("Paneteam-Key", key.as_str().expect("a key"))
    }
}

#[derive(Clone)]
pub struct WebClient {
    port: u16,
    headers: Vec<(&'static str, String)>,
}

impl WebClient {
    pub fn with(&self, header: &'static str, value: &str) -> Self {
        let mut client = self.without(header);
        client.headers.push((header, value.to_owned()));
        client
    }

    pub fn without(&self, header: &str) -> Self {
        let others = self.headers.iter().filter(|(name, _)| *name != header);
        Self { port: self.port, headers: others.cloned().collect() }
    }

    pub fn get(&self, path: &str) -> WebResponse {
        self.request("GET", path, "")
    }

    pub fn post(&self, path: &str, body: &Value) -> WebResponse {
        self.request("POST", path, &body.to_string())
    }

    pub fn request(&self, method: &str, path: &str, body: &str) -> WebResponse {
        let (mut response, mut connection) = self.send(method, path, body);
        let length = response.header("content-length").parse().unwrap_or(0);
        connection.by_ref().take(length).read_to_string(&mut response.body).expect("a body");
        response
    }

    /// Returns the name and the data of each server-sent event, as it comes.
    #[track_caller]
    pub fn events(&self, path: &str) -> impl Iterator<Item = (String, Value)> + use<> {
        let (response, connection) = self.send("GET", path, "");
        assert!(response.status == 200, "{response:?}");
        let (mut name, start) = (String::new(), std::time::Instant::now());
        // Keep-alives go on for ever, so the connection's own timeout would never end a hang.
        let lines = connection.lines().take_while(move |_| start.elapsed() < DEADLINE);
        lines.map_while(io::Result::ok).filter_map(move |line| match line.split_once(':')? {
            ("data", data) => Some((name.clone(), serde_json::from_str(data).expect("JSON"))),
            ("event", next) => {
                next.trim().clone_into(&mut name);
                None
            }
            _ => None,
        })
    }

    /// Returns the response without its body, and the connection from which to read that.
    fn send(&self, method: &str, path: &str, body: &str) -> (WebResponse, BufReader<TcpStream>) {
        let mut connection = TcpStream::connect(("127.0.0.1", self.port)).expect("connect");
        connection.set_read_timeout(Some(DEADLINE)).expect("set a timeout");
        let headers = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n"));
        let request = format!(
            "{method} {path} HTTP/1.0\r\nContent-Type: application/json\r\nContent-Length: {}\r\n{}\r\n{body}",
            body.len(),
            String::from_iter(headers),
        );
        // The server may refuse a request without reading all of it.
        let _ = connection.write_all(request.as_bytes());
        let mut connection = BufReader::new(connection);
        let lines = connection.by_ref().lines().map(|line| line.expect("a response"));
        let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
        let status = head[0].split(' ').nth(1).and_then(|it| it.parse().ok()).expect("a status");
        (WebResponse { status, head, body: String::new() }, connection)
    }
}

#[derive(Debug)]
pub struct WebResponse {
    pub status: u16,
    head: Vec<String>,
    pub body: String,
}

impl WebResponse {
    /// `name` is in lower case. The value is empty if there is no such header.
    pub fn header(&self, name: &str) -> &str {
        self.head
            .iter()
            .find_map(|it| it.strip_prefix(name)?.strip_prefix(": "))
            .unwrap_or_default()
    }

    /// Asserts status 200, and parses the body.
    #[track_caller]
    pub fn json(&self) -> Value {
        assert!(self.status == 200, "expected 200 of {self:?}");
        serde_json::from_str(&self.body).expect("JSON")
    }

    /// Asserts this status, and returns the cause that the body gives.
    #[track_caller]
    pub fn refused(&self, status: u16) -> String {
        let body = serde_json::from_str::<Value>(&self.body).unwrap_or_default();
        match body["cause"].as_str() {
            Some(cause) if self.status == status => cause.to_owned(),
            _ => panic!("expected {status} and a cause of {self:?}"),
        }
    }
}
