//! The two routes for mail to a running Claude Code. Neither types, so neither disturbs a draft or
//! a dialog.
//!
//! The session socket is the better one. Where it is missing, or would hold mail behind a dialog,
//! a background hook that is waiting on the runner's socket is given the mail, and exits with it.

use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::framing;
use crate::agent::hook_call::WaitingHook;
use crate::agent::labels::Labels;
use crate::model::{Message, Route};
use crate::os::OrLog;

/// These limit a batch. The socket has been seen to take 500 KB, and a hook 60 KB.
pub const SOCKET_BYTES: usize = 200_000;
const HOOK_BYTES: usize = 50_000;

/// The socket silently drops what exceeds a burst of 30 and then one every 2 s.
const SOCKET_BURST: u32 = 28;
const SOCKET_PACE: Duration = Duration::from_millis(2100);

/// Claude Code stops waking the model after 9 hooks in a row that each ended soon after starting.
const HOOK_BURST: u32 = 7;
const HOOK_PAUSE: Duration = Duration::from_millis(2500);

#[derive(Default)]
pub struct MailRoute {
    pub socket: Option<PathBuf>,
    /// The socket would hold mail, or has failed to pass it on.
    pub socket_is_blocked: bool,
    /// When the socket's rate limit will allow a full burst again.
    refilled: Option<Instant>,
    listener: Option<(WaitingHook, Instant)>,
    quick_wakes: u32,
}

impl MailRoute {
    pub fn new(socket_is_blocked: bool) -> Self {
        Self { socket_is_blocked, ..Self::default() }
    }
    /// The newest listener takes over; the one before it sees its connection close, and exits.
    pub fn listen(&mut self, hook: WaitingHook) {
        self.listener = Some((hook, Instant::now()));
    }

    pub fn is_listening(&self) -> bool {
        self.listener.is_some()
    }

    pub fn kind(&self) -> Route {
        if self.usable_socket().is_some() { Route::Socket } else { Route::Hook }
    }

    pub fn capacity(&self) -> Option<usize> {
        let capacity = if self.usable_socket().is_some() {
            SOCKET_BYTES
        } else {
            self.listener.as_ref().map(|_| HOOK_BYTES)?
        };
        self.paused_until().is_none().then_some(capacity)
    }

    /// Returns the time before which Claude Code would drop another batch.
    pub fn paused_until(&self) -> Option<Instant> {
        let until = match self.usable_socket() {
            Some(_) => self.refilled?.checked_sub(SOCKET_PACE * (SOCKET_BURST - 1))?,
            None => {
                self.listener.as_ref().filter(|_| self.quick_wakes >= HOOK_BURST)?.1 + HOOK_PAUSE
            }
        };
        Some(until).filter(|&until| until > Instant::now())
    }

    /// A failure needs no report: the batch will have no receipt, and will be sent again.
    /// With `may_interrupt`, urgent mail aborts the response that the model is giving.
    pub fn send(&mut self, batch: &[Message], labels: &Labels, may_interrupt: bool) {
        if let Some(socket) = self.usable_socket() {
            let sender = |mut stream: UnixStream| -> io::Result<()> {
                stream.set_write_timeout(Some(Duration::from_secs(5)))?;
                stream.write_all(
                    framing::for_socket(batch, labels, SOCKET_BYTES, may_interrupt).as_bytes(),
                )
            };
            if UnixStream::connect(socket)
                .and_then(sender)
                .or_log("write to Claude Code's socket")
                .is_some()
            {
                self.refilled =
                    self.refilled.max(Some(Instant::now())).map(|time| time + SOCKET_PACE);
                return;
            }
            self.socket_is_blocked = true;
        }
        if let Some((hook, since)) = self.listener.take() {
            self.quick_wakes = if since.elapsed() >= HOOK_PAUSE { 1 } else { self.quick_wakes + 1 };
            hook.print_error(labels.frame(batch, HOOK_BYTES));
        }
    }

    fn usable_socket(&self) -> Option<&PathBuf> {
        self.socket.as_ref().filter(|_| !self.socket_is_blocked)
    }
}
