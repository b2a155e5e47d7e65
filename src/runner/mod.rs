//! The process in each pane. It runs its member's program on the same terminal, delivers mail to
//! it, and claims work for it.
//!
//! The runner is one loop: look at everything, do what is due, sleep until something may have
//! changed. No step depends on why it woke, so a lost event only delays and a spurious one is harmless.

mod courier;
mod jobs;
mod resident;
mod restarts;
mod run;
mod steward;
mod wake;

use std::os::fd::BorrowedFd;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use jiff::Timestamp;

use crate::display;
use crate::model::{AgentKind, MemberName, State, Status};
use crate::os::terminal::Terminal;
use crate::os::{self, Environment, paths, process};
use crate::store::{Store, Watch};
use crate::team::Worker;
use wake::Wake;

/// How long to leave an error, such as a full disk, before trying again.
const RETRY: Duration = Duration::from_secs(2);

/// What a member's program is run with.
struct Seat {
    worker: Worker,
    terminal: Terminal,
    env: Environment,
    paneteam: String,
}

/// A way of running a member's program.
trait Driver {
    /// Does all that is due, and says what else to wake for.
    fn step(&mut self, seat: &mut Seat) -> Result<Interest>;

    /// Becomes readable when there is something to do.
    fn doorbell(&self) -> Option<BorrowedFd<'_>>;

    /// Records what the program did last, once it has been ended.
    fn finish(&mut self, _seat: &mut Seat) -> Result<()> {
        Ok(())
    }
}

#[derive(Default)]
struct Interest {
    paths: Vec<PathBuf>,
    deadline: Option<Instant>,
}

impl Interest {
    fn no_later_than(&mut self, time: Option<Instant>) {
        self.deadline = self.deadline.into_iter().chain(time).min();
    }
}

impl Seat {
    /// This runner's status, in `state`.
    fn status(&self, state: State, reason: Option<String>) -> Status {
        let Status { tokens, mid_turn, .. } = *self.worker.status();
        let (runner, pane) = (Some(std::process::id()), display::current_pane());
        Status { state, reason, runner, pane, tokens, mid_turn, ..Status::default() }
    }

    /// What a member that is between turns wakes for: a change of the tasks, or the end of a hold.
    fn task_interest(&self) -> Interest {
        let now = Timestamp::now();
        let offer =
            self.worker.board().next_offer(now).map(|time| time.duration_since(now).unsigned_abs());
        Interest {
            paths: vec![self.worker.store().tasks_dir().to_owned()],
            deadline: offer.and_then(|wait| Instant::now().checked_add(wait)),
        }
    }
}

/// Runs `member` until its pane is closed or the runner is told to end.
pub fn run(state_dir: &Path, member: &MemberName) -> Result<()> {
    let mut wake = Wake::new()?;
    let store = Store::open(state_dir)?;
    let mut liveness = store.liveness_lock(member)?;
    // The runner before this one may still be ending its program.
    let is_free = os::poll(process::GRACE * 3, || liveness.try_write().is_ok().then_some(()));
    ensure!(is_free.is_some(), "{member} is running already");
    let _alive = liveness.write()?;
    process::adopt_orphans()?;

    let (worker, paneteam) = (Worker::open(store, member)?, paths::executable()?);
    if worker.status().program.is_some() {
        worker.end_processes();
    }
    let mut seat =
        Seat { env: worker.environment(&paneteam)?, terminal: Terminal::take(), worker, paneteam };
    let mut driver: Box<dyn Driver> = match seat.worker.spec().agent {
        AgentKind::Exec => Box::new(jobs::Jobs::new(&seat)),
        _ => Box::new(resident::Resident::new()),
    };
    serve(&mut seat, driver.as_mut(), &mut wake);

    seat.worker.end_processes();
    seat.terminal.reap();
    driver.finish(&mut seat)?;
    let reason = Some("its pane is closed".to_owned());
    seat.worker
        .update(Status { runner: None, pane: None, ..seat.status(State::Exited, reason) }, None)
}

fn serve(seat: &mut Seat, driver: &mut dyn Driver, wake: &mut Wake) {
    let mut watch = None;
    loop {
        let interest = driver.step(seat).unwrap_or_else(|error| {
            seat.worker.store().note_error(&seat.worker.spec().name, &error);
            std::thread::sleep(RETRY);
            Interest { paths: Vec::new(), deadline: Some(Instant::now()) }
        });
        // Only now, so that the program is started first.
        let watch = watch.get_or_insert_with(|| {
            steward::volunteer(seat.worker.store().clone(), seat.worker.spec().name.clone());
            Watch::new(wake.waker())
        });
        drop(watch.changed());
        let patience = if watch.set(&interest.paths) { Duration::ZERO } else { watch.patience() };
        let until = interest.deadline.into_iter().fold(Instant::now() + patience, Instant::min);
        if wake.sleep(until, driver.doorbell()).is_break() {
            return;
        }
    }
}
