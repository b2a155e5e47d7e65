//! A mock of the four agents' model APIs on loopback. A script decides each reply, and every
//! request that reaches the script is kept for the test to look at.

mod bill;
mod chat_agent;
mod dialect;
mod reply;
mod request;
mod server;

use std::sync::Arc;

pub use bill::{Bill, Usage};
pub use reply::Reply;
pub use request::{Request, ToolResult};
pub(crate) use server::Server;

use crate::wait::Watched;
use bill::Account;

type Script = Arc<dyn Fn(&Request) -> Reply + Send + Sync>;

/// A script, and the record of what agents have asked it. A request is recorded before it runs.
#[derive(Clone)]
pub struct Model {
    script: Arc<Watched<Script>>,
    requests: Arc<Watched<Vec<Request>>>,
    account: Arc<Watched<Option<Account>>>,
}

impl Model {
    fn new(script: Script) -> Self {
        Self {
            script: Arc::new(Watched::new(script)),
            requests: Arc::default(),
            account: Arc::default(),
        }
    }

    /// From now on, Claude Code's requests are billed, and each reply reports its request's usage.
    pub fn start_billing(&self) {
        *self.account.lock() = Some(Account::default());
    }

    /// The bill since [`Self::start_billing`].
    #[track_caller]
    pub fn bill(&self) -> Bill {
        self.account.lock().as_ref().expect("billing to have been started").bill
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

    fn charge(&self, body: &serde_json::Value) -> Option<Usage> {
        self.account.lock().as_mut().map(|account| account.charge(body))
    }

    fn answer(&self, request: &Request) -> Reply {
        // A script may block, so it runs without the lock.
        let script = Arc::clone(&self.script.lock());
        self.requests.change(|requests| requests.push(request.clone()));
        script(request)
    }
}
