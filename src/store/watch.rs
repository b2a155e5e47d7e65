//! Wakes a thread when files change. An event is only a hint to read the files again.
//!
//! Events can be lost or unavailable, so the caller must also check the files after
//! [`Watch::max_sleep`]. A new watch causes a test event, and assumes that events do not work until
//! it has received one.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use notify::event::ModifyKind;
use notify::{Config, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::handle::{MailFolder, SCRATCH, Store};
use crate::model::{MemberName, WatchFailure};
use crate::os::fault::{self, Fault};
use crate::os::{self, OrLog, Wakeup};

/// How often to check the files even though events work.
const RESCAN: Duration = Duration::from_secs(60);
/// How often to check the files if they cannot be watched.
const POLL: Duration = Duration::from_millis(200);
/// Above this many changed paths, checking everything is cheaper than remembering them.
const MAX_PATHS: usize = 4096;
/// If the test event takes longer than this, events are assumed not to work.
const PROBE_TIMEOUT: Duration = Duration::from_secs(1);

/// The changes since the last call of [`Watch::changed`].
#[derive(Debug, Default)]
pub struct Changed {
    pub paths: HashSet<PathBuf>,
    /// Events were lost, so any file may have changed.
    pub anything: bool,
}

impl Changed {
    pub fn touches(&self, folder: &Path) -> bool {
        self.anything || self.paths.iter().any(|path| path.starts_with(folder))
    }
}

#[derive(Default)]
struct Received {
    changed: Changed,
    /// Paths that were deleted or renamed, and may have been made anew.
    removed: HashSet<PathBuf>,
    ever: bool,
}

/// Each watch uses one inotify instance, of which a user has only a few.
pub struct Watch {
    watcher: Option<RecommendedWatcher>,
    /// Each watched path, with its inode: a replaced file or folder has to be watched anew.
    watched: HashMap<PathBuf, u64>,
    /// The paths whose failure has been logged. They are tried again at every poll.
    failed: HashSet<PathBuf>,
    /// Some path is not there yet.
    is_incomplete: bool,
    failure: Option<WatchFailure>,
    received: Arc<Mutex<Received>>,
    since: Instant,
    wakeup: Wakeup,
}

impl Watch {
    /// `wake` is called from another thread.
    pub fn new(store: &Store, wake: impl Fn() + Send + 'static) -> Self {
        Self::at(store.mail_folder(&MemberName::user(), MailFolder::Tmp), wake)
    }

    /// Tests whether file events work at `place`, which need not exist yet. Returns the reason if
    /// they do not.
    pub fn probe_at(place: &Path) -> Option<WatchFailure> {
        // Avoid the task directory itself, because its modification time is how we detect other
        // programs' edits.
        let probe =
            place.join(SCRATCH).ancestors().find_map(|dir| tempfile::tempdir_in(dir).ok())?;
        let watch = Self::at(probe.path().to_owned(), || {});
        os::poll(PROBE_TIMEOUT, || (watch.has_received() || watch.failure.is_some()).then_some(()));
        watch.failure()
    }

    /// `probe` is the folder for the test event. Other events in it are ignored.
    pub fn at(probe: PathBuf, wake: impl Fn() + Send + 'static) -> Self {
        os::raise_watch_limit();
        let received = Arc::<Mutex<Received>>::default();
        let (shared, probe_dir) = (Arc::clone(&received), probe.clone());
        let on_event = move |event: notify::Result<notify::Event>| {
            if fault::injected() != Some(Fault::Deaf) && lock(&shared).take(event, &probe_dir) {
                wake();
            }
        };
        // The default mask reports opens, so a reader would wake itself.
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let mut watcher = RecommendedWatcher::new(on_event, config).or_log("create a file watcher");
        let failure = match &mut watcher {
            None => Some(WatchFailure::NoWatcherLeft),
            Some(_) if os::is_shared_mount(&probe) => Some(WatchFailure::SharedMount),
            Some(watcher) => {
                // Setting a mode to what it is raises an event, and changes nothing.
                let touch = |()| Ok(fs::set_permissions(&probe, probe.metadata()?.permissions())?);
                if probe.exists() {
                    let watched = watcher.watch(&probe, RecursiveMode::NonRecursive);
                    watched.and_then(touch).or_log("test file events");
                }
                None
            }
        };
        let (watched, failed, wakeup) = Default::default();
        let since = Instant::now();
        Self { watcher, watched, failed, is_incomplete: false, failure, received, since, wakeup }
    }

    /// Returns a watch for a thread that waits with [`Self::sleep`].
    pub fn for_this_thread(store: &Store) -> Self {
        Self::with_wakeup(store, Wakeup::default(), || {})
    }

    /// Like [`Self::for_this_thread`], but other threads can also end the sleep through `wakeup`.
    /// `also` is called for each event.
    pub fn with_wakeup(store: &Store, wakeup: Wakeup, also: impl Fn() + Send + 'static) -> Self {
        let waker = wakeup.clone();
        let wake = move || {
            waker.wake();
            also();
        };
        Self { wakeup, ..Self::new(store, wake) }
    }

    pub fn sleep(&self, at_most: Duration) {
        self.wakeup.wait(at_most.min(self.max_sleep()));
    }

    /// Watches exactly these paths. Returns the newly watched ones, which the caller must check
    /// once more because earlier changes raised no event.
    pub fn set(&mut self, paths: &[PathBuf]) -> Vec<PathBuf> {
        let Some(watcher) = &mut self.watcher else { return Vec::new() };
        let inode = |path: &PathBuf| path.metadata().ok().map(|found| found.ino());
        // A recreated folder can reuse the deleted one's inode, so use the delete events too.
        let removed = std::mem::take(&mut lock(&self.received).removed);
        self.watched.retain(|path, known| {
            let keep =
                paths.contains(path) && inode(path) == Some(*known) && !removed.contains(path);
            if !keep {
                let _already_gone = watcher.unwatch(path);
            }
            keep
        });
        let mut new = Vec::new();
        for path in paths {
            let Some(inode) = inode(path).filter(|_| !self.watched.contains_key(path)) else {
                continue;
            };
            match watcher.watch(path, RecursiveMode::NonRecursive).map_err(|error| error.kind) {
                Ok(()) => {
                    self.watched.insert(path.clone(), inode);
                    new.push(path.clone());
                }
                Err(notify::ErrorKind::MaxFilesWatch) => {
                    self.failure = Some(WatchFailure::NoWatchLeft)
                }
                Err(notify::ErrorKind::PathNotFound) => {}
                Err(_) if !self.failed.insert(path.clone()) => {}
                Err(error) => tracing::warn!("could not watch {}: {error:?}", path.display()),
            }
        }
        self.is_incomplete = paths.iter().any(|path| !self.watched.contains_key(path));
        new
    }

    /// Returns how long it is safe to wait for an event.
    pub fn max_sleep(&self) -> Duration {
        if self.is_incomplete || self.failure.is_some() || !self.has_received() {
            POLL
        } else {
            RESCAN
        }
    }

    /// Returns why events cannot be relied on, once that is known.
    pub fn failure(&self) -> Option<WatchFailure> {
        let is_silent = !self.has_received() && self.since.elapsed() >= PROBE_TIMEOUT;
        self.failure.or(is_silent.then_some(WatchFailure::NoEvents))
    }

    fn has_received(&self) -> bool {
        lock(&self.received).ever
    }

    pub fn has_changes(&self) -> bool {
        let changed = &lock(&self.received).changed;
        changed.anything || !changed.paths.is_empty()
    }

    /// Watches exactly these paths, and returns what has changed. A new one counts as changed.
    pub fn changed_among(&mut self, paths: &[PathBuf]) -> Changed {
        let new = self.set(paths);
        let mut changed = self.changed();
        changed.paths.extend(new);
        changed
    }

    pub fn changed(&self) -> Changed {
        std::mem::take(&mut lock(&self.received).changed)
    }
}

impl Received {
    /// Records an event. Returns false if it is only in the `probe` folder.
    fn take(&mut self, event: notify::Result<notify::Event>, probe: &Path) -> bool {
        self.ever = true;
        if let Ok(event) = &event
            && matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)))
        {
            self.removed.extend(event.paths.iter().cloned());
        }
        match event {
            Ok(event) if !event.need_rescan() && self.changed.paths.len() < MAX_PATHS => {
                if event.paths.iter().all(|path| path.starts_with(probe)) {
                    return false;
                }
                self.changed.paths.extend(event.paths);
            }
            _ => self.changed.anything = true,
        }
        true
    }
}

fn lock(received: &Mutex<Received>) -> MutexGuard<'_, Received> {
    received.lock().unwrap_or_else(PoisonError::into_inner)
}
