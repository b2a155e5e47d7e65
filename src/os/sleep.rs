//! Sleeping until a file event, a signal, a readable descriptor or a time.

use std::future::pending;
use std::ops::ControlFlow;
use std::os::fd::BorrowedFd;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use nix::sys::signal::Signal;
use tokio::net::unix::pipe::Receiver;
use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{self, SignalKind};
use tokio::sync::Notify;

use super::OrLog;

pub struct Sleeper {
    runtime: Runtime,
    notified: Arc<Notify>,
    child: unix::Signal,
    hangup: unix::Signal,
    terminate: unix::Signal,
}

impl Sleeper {
    pub fn new() -> Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let catch = |signal: Signal| {
            runtime.block_on(async { unix::signal(SignalKind::from_raw(signal as i32)) })
        };
        // Keys reach the runner while no program has the terminal. They are caught, not ignored,
        // because a child would inherit the ignoring.
        for key in [Signal::SIGINT, Signal::SIGQUIT, Signal::SIGTSTP] {
            drop(catch(key)?);
        }
        let (child, hangup, terminate) =
            (catch(Signal::SIGCHLD)?, catch(Signal::SIGHUP)?, catch(Signal::SIGTERM)?);
        Ok(Self { runtime, notified: Arc::default(), child, hangup, terminate })
    }

    pub fn waker(&self) -> impl Fn() + Send + use<> {
        let notified = Arc::clone(&self.notified);
        move || notified.notify_one()
    }

    /// Breaks with SIGHUP or SIGTERM when this process has been told to end.
    pub fn sleep(
        &mut self,
        until: Instant,
        readable_fd: Option<BorrowedFd<'_>>,
    ) -> ControlFlow<Signal> {
        let readable = async {
            // Only its readiness is asked for, which works for any kind of descriptor.
            let follow =
                |fd: BorrowedFd<'_>| Receiver::from_owned_fd_unchecked(fd.try_clone_to_owned()?);
            match readable_fd.and_then(|fd| follow(fd).or_log("wait for input")) {
                Some(readable_fd) => drop(readable_fd.readable().await),
                None => pending().await,
            }
        };
        self.runtime.block_on(async {
            tokio::select! {
                biased;
                _ = self.hangup.recv() => return ControlFlow::Break(Signal::SIGHUP),
                _ = self.terminate.recv() => return ControlFlow::Break(Signal::SIGTERM),
                _ = self.child.recv() => {}
                () = self.notified.notified() => {}
                () = readable => {}
                () = tokio::time::sleep_until(until.into()) => {}
            }
            ControlFlow::Continue(())
        })
    }
}
