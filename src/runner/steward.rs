//! The team-wide duty of taking in what other programs do to the task directory.
//!
//! Every runner volunteers; one holds the steward lock, and the rest block on it at no cost.

use std::time::{Duration, SystemTime};

use anyhow::Result;

use crate::model::MemberName;
use crate::store::{Intake, Store, Watch};

/// Lets a burst of writes end, so that it is looked at once.
const SETTLE: Duration = Duration::from_millis(100);

pub fn volunteer(store: Store, member: MemberName) {
    std::thread::spawn(move || {
        loop {
            if let Err(error) = serve(&store) {
                store.note_error(&member, &error);
                std::thread::sleep(super::RETRY);
            }
        }
    });
}

fn serve(store: &Store) -> Result<()> {
    let mut lock = store.steward_lock()?;
    let _held = lock.write()?;
    let mut intake = Intake::new(store)?;
    let mut watch = Watch::for_this_thread();
    let modified = || store.tasks_dir().metadata().and_then(|dir| dir.modified()).ok();
    let mut seen: Option<SystemTime> = None;
    loop {
        if seen != modified() || watch.has_changes() {
            std::thread::sleep(SETTLE);
        }
        let is_new = watch.set(&[store.tasks_dir().to_owned()]);
        let (changed, before) = (watch.changed(), std::mem::replace(&mut seen, modified()));
        // A change that no event told of means that events cannot be relied on.
        if is_new
            || changed.anything
            || seen.is_none()
            || (changed.paths.is_empty() && seen != before)
        {
            intake.look_at_all()?;
        } else {
            intake.look_at(changed.paths.iter().filter_map(|path| store.task_at(path)))?;
        }
        watch.sleep(Duration::MAX);
    }
}
