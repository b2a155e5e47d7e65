//! A mock of the four agents' model APIs on loopback. A script decides each reply, and every
//! request that reaches the script is kept for the test to look at.

mod dialect;
mod reply;
mod request;
mod server;

use std::sync::Arc;

pub use reply::Reply;
pub use request::{Request, ToolResult};
pub(crate) use server::Server;

use crate::wait::Watched;

type Script = Arc<dyn Fn(&Request) -> Reply + Send + Sync>;

/// A script, and the record of what agents have asked it. A request is recorded before it runs.
#[derive(Clone)]
pub struct Model {
    script: Arc<Watched<Script>>,
    requests: Arc<Watched<Vec<Request>>>,
}

impl Model {
    fn new(script: Script) -> Self {
        Self { script: Arc::new(Watched::new(script)), requests: Arc::default() }
    }

    /// Forgets the requests so far, and answers later ones by this script.
    pub fn start_over(&self, script: impl Fn(&Request) -> Reply + Send + Sync + 'static) {
        *self.script.lock() = Arc::new(script);
        self.requests.lock().clear();
    }

    /// Every request so far, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().clone()
    }

    /// The first request, past or future, that is `wanted`. Panics naming `what` at the deadline.
    #[track_caller]
    pub fn wait_for(&self, what: &str, wanted: impl Fn(&Request) -> bool) -> Request {
        self.requests.until(what, |requests| requests.iter().find(|each| wanted(each)).cloned())
    }

    fn answer(&self, request: &Request) -> Reply {
        // A script may block, so it runs without the lock.
        let script = Arc::clone(&self.script.lock());
        self.requests.change(|requests| requests.push(request.clone()));
        script(request)
    }
}
