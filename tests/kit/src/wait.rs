//! Waiting for something to happen. The deadline only turns a hang into a failure with a name, so
//! it is generous enough for a loaded machine, and no passing test spends it.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// As long as paneteam gives its slowest agents to start.
pub const DEADLINE: Duration = Duration::from_secs(120);

/// Probes often start a process, and must not take the processor from what they await. So each
/// pause is a quarter of the wait so far, or twice the probe's own time, up to this.
const LONGEST_PAUSE: Duration = Duration::from_millis(600);

/// Calls `probe` until it finds something, and panics naming `what` at the deadline.
#[track_caller]
pub fn until<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    while start.elapsed() < DEADLINE {
        let asked = Instant::now();
        if let Some(found) = probe() {
            return found;
        }
        let pause = (start.elapsed() / 4).max(asked.elapsed() * 2);
        thread::sleep(pause.clamp(Duration::from_millis(1), LONGEST_PAUSE));
    }
    give_up(what)
}

/// [`until`], for a plain condition.
#[track_caller]
pub fn until_true(what: &str, mut condition: impl FnMut() -> bool) {
    until(what, || condition().then_some(()));
}

/// Repeats `act` until `is_done`, with `pause` for each to take effect. For a key that a program
/// may drop without a sign.
#[track_caller]
pub fn insist(
    what: &str,
    pause: Duration,
    mut act: impl FnMut(),
    mut is_done: impl FnMut() -> bool,
) {
    let mut last: Option<Instant> = None;
    until_true(what, || {
        if is_done() {
            return true;
        }
        if last.is_none_or(|at| at.elapsed() >= pause) {
            act();
            last = Some(Instant::now());
        }
        false
    });
}

#[track_caller]
fn give_up(what: &str) -> ! {
    panic!("gave up after {DEADLINE:?} waiting for: {what}")
}

/// A value that threads share, and whose changes they can wait for without polling.
#[derive(Default)]
pub(crate) struct Watched<T> {
    value: Mutex<T>,
    changed: Condvar,
}

impl<T> Watched<T> {
    pub(crate) fn new(value: T) -> Self {
        Self { value: Mutex::new(value), changed: Condvar::new() }
    }

    /// Ignores poison, since the report on a failed test reads the value after the panic.
    pub(crate) fn lock(&self) -> MutexGuard<'_, T> {
        self.value.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn change(&self, change: impl FnOnce(&mut T)) {
        change(&mut self.lock());
        self.changed.notify_all();
    }

    #[track_caller]
    pub(crate) fn until<R>(&self, what: &str, mut probe: impl FnMut(&T) -> Option<R>) -> R {
        let mut found = None;
        drop(self.changed.wait_timeout_while(self.lock(), DEADLINE, |value| {
            found = probe(value);
            found.is_none()
        }));
        match found {
            Some(found) => found,
            None => give_up(what),
        }
    }
}

/// A gate that starts shut and, once opened, stays open. Clones share it.
///
/// A model's script waits at one to keep its agent in the middle of a turn.
#[derive(Clone, Default)]
pub struct Latch(Arc<Watched<bool>>);

impl Latch {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn open(&self) {
        self.0.change(|open| *open = true);
    }

    /// With no deadline, which would end a slow test's turn early. The test's own waits have one.
    pub fn wait(&self) {
        drop(self.0.changed.wait_while(self.0.lock(), |is_open| !*is_open));
    }
}
