//! Being woken when files change. An event is only a hint to look again.
//!
//! A watcher must also look after [`Watch::patience`], since events can be lost or unavailable.

use std::collections::{HashMap, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

/// The slow look that backs up the events.
const RESCAN: Duration = Duration::from_secs(60);
/// How often to look at what cannot be watched.
const POLL: Duration = Duration::from_millis(200);
/// Past this many paths it is cheaper to look at everything than to remember them.
const MOST_PATHS: usize = 4096;

/// What has changed since it was last asked.
#[derive(Debug, Default)]
pub struct Changed {
    pub paths: HashSet<PathBuf>,
    /// Events were lost, so anything may have.
    pub anything: bool,
}

/// One for each process: each takes one of the user's few inotify instances.
pub struct Watch {
    watcher: Option<RecommendedWatcher>,
    /// Each watched path, with its inode: a replaced file or folder has to be watched anew.
    watched: HashMap<PathBuf, u64>,
    blind: bool,
    changed: Arc<Mutex<Changed>>,
}

impl Watch {
    /// `wake` is called from another thread.
    pub fn new(wake: impl Fn() + Send + 'static) -> Self {
        let changed = Arc::<Mutex<Changed>>::default();
        let shared = Arc::clone(&changed);
        let on_event = move |event: notify::Result<notify::Event>| {
            let mut changed = shared.lock().unwrap_or_else(PoisonError::into_inner);
            match event {
                Ok(event) if !event.need_rescan() && changed.paths.len() < MOST_PATHS => {
                    changed.paths.extend(event.paths);
                }
                _ => changed.anything = true,
            }
            drop(changed);
            wake();
        };
        // The default mask reports opens, so a reader would wake itself.
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let watcher = RecommendedWatcher::new(on_event, config).ok();
        Self { watcher, watched: HashMap::new(), blind: false, changed }
    }

    /// A watch for a thread that waits with [`Self::sleep`].
    pub fn for_this_thread() -> Self {
        let thread = std::thread::current();
        Self::new(move || thread.unpark())
    }

    pub fn sleep(&self, at_most: Duration) {
        std::thread::park_timeout(at_most.min(self.patience()));
    }

    /// Watches these paths and no others. Returns whether any is newly watched, in which case the
    /// caller has to look once more: what happened before now raised no event.
    pub fn set(&mut self, paths: &[PathBuf]) -> bool {
        let Some(watcher) = &mut self.watcher else {
            self.blind = true;
            return false;
        };
        let inode = |path: &PathBuf| path.metadata().ok().map(|found| found.ino());
        // A folder made anew can get the inode of the one that was deleted, so ask the watcher too.
        let is_reported = |path: &PathBuf| {
            self.changed.lock().is_ok_and(|changed| changed.paths.contains(path) && path.is_dir())
        };
        self.watched.retain(|path, known| {
            let keep = paths.contains(path) && inode(path) == Some(*known) && !is_reported(path);
            if !keep {
                let _already_gone = watcher.unwatch(path);
            }
            keep
        });
        let before = self.watched.len();
        for path in paths {
            if !self.watched.contains_key(path)
                && let Some(inode) = inode(path)
                && watcher.watch(path, RecursiveMode::NonRecursive).is_ok()
            {
                self.changed.lock().unwrap_or_else(PoisonError::into_inner).paths.remove(path);
                self.watched.insert(path.clone(), inode);
            }
        }
        self.blind = paths.iter().any(|path| !self.watched.contains_key(path));
        self.watched.len() > before
    }

    /// How long it is safe to wait for an event.
    pub fn patience(&self) -> Duration {
        if self.blind { POLL } else { RESCAN }
    }

    pub fn has_changes(&self) -> bool {
        self.changed.lock().is_ok_and(|changed| changed.anything || !changed.paths.is_empty())
    }

    /// Takes the changes inside the watched folders.
    pub fn changed(&self) -> Changed {
        let mut changed = self.changed.lock().unwrap_or_else(PoisonError::into_inner);
        let paths = changed.paths.extract_if(|path| !self.watched.contains_key(path)).collect();
        Changed { paths, anything: std::mem::take(&mut changed.anything) }
    }
}
