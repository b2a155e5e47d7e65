//! The mock's listener, and which requests go to the script.

use std::io::{self, BufReader};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Instant;

use serde_json::json;

use super::dialect::Dialect;
use super::{Model, Reply, Request};
use crate::http::{Incoming, Outgoing};

/// Listens until it is dropped.
pub(crate) struct Server {
    address: SocketAddr,
    shared: Arc<Shared>,
}

struct Shared {
    model: Model,
    stopped: AtomicBool,
    /// Headers that each of the Messages API's answers gains.
    headers: OnceLock<String>,
}

impl Server {
    pub(crate) fn start(script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("listen on loopback");
        let address = listener.local_addr().expect("a bound address");
        let shared = Arc::new(Shared {
            model: Model::new(Arc::new(script)),
            stopped: AtomicBool::new(false),
            headers: OnceLock::new(),
        });
        let server = Self { address, shared: Arc::clone(&shared) };
        thread::spawn(move || {
            let connections = listener.incoming();
            for stream in
                connections.take_while(|_| !shared.stopped.load(Ordering::SeqCst)).flatten()
            {
                let shared = Arc::clone(&shared);
                thread::spawn(move || shared.serve(&stream));
            }
        });
        server
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.address
    }

    pub(crate) fn add_headers(&self, headers: String) {
        self.shared.headers.set(headers).expect("headers are added once");
    }

    pub(crate) fn model(&self) -> Model {
        self.shared.model.clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.shared.stopped.store(true, Ordering::SeqCst);
        // The listener looks at the flag only when a connection wakes it.
        let _ = TcpStream::connect(self.address);
    }
}

impl Shared {
    /// Returns when the client hangs up, which it also does to cancel a request.
    fn serve(&self, stream: &TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let mut reader = BufReader::new(stream);
        loop {
            let incoming = Incoming::read(&mut reader)?;
            self.answer(&incoming, Instant::now())?.write(stream)?;
        }
    }

    fn answer(&self, incoming: &Incoming, at: Instant) -> io::Result<Outgoing> {
        Ok(match incoming.path.as_str() {
            "/v1/messages" => {
                let session = incoming.header("x-claude-code-session-id").unwrap_or_default();
                let mut request =
                    Request::new(at, session, serde_json::from_slice(&incoming.body)?);
                request.usage = self.model.charge(&request.body);
                let mut answer = self.reply(&request).render(&request.body, request.usage);
                answer.headers.extend(self.headers.get().cloned());
                answer
            }
            "/v1/messages/count_tokens" => Outgoing::json(200, &json!({ "input_tokens": 100 })),
            path => match Dialect::of(path) {
                Some(dialect) => {
                    let session =
                        ["thread-id", "x-session-id"].iter().find_map(|it| incoming.header(it));
                    let text =
                        String::from_utf8_lossy(&incoming.body).replace(r"\ud83d", r"\ufffd");
                    let body = dialect.read(path, &serde_json::from_str(&text)?);
                    dialect.write(
                        path,
                        self.reply(&Request::new(at, session.unwrap_or_default(), body)),
                    )
                }
                None => Reply::error(404, "not_found_error").render(&json!({}), None),
            },
        })
    }

    fn reply(&self, request: &Request) -> Reply {
        // A request with no tools is the agent's own business, such as finding a title.
        if request.tools().is_empty() {
            // Claude Code asks again until it gets a title, which would swell its bill.
            let is_billed = request.usage.is_some();
            return Reply::text(if is_billed { r#"{"title": "A scripted job"}"# } else { "ok" });
        }
        self.model.answer(request)
    }
}
