//! Processes, terminals, files and paths. All that differs between systems is in `system`.

mod alarm;
pub mod command;
mod environment;
pub mod fault;
pub mod files;
pub mod login;
pub mod paths;
pub mod process;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod system;
pub mod terminal;

use std::time::{Duration, Instant};

pub use alarm::Alarm;
pub use environment::Environment;
pub use system::{
    CLAUDE_POLICY, HEARS_OPEN_FILES, WATCH_LIMITS, boot_id, is_shared_mount, make_room_for_watches,
    notification,
};

/// Asks `ready` again and again until it has an answer or `patience` is used up. For short waits
/// on what raises no event, such as the end of another process's child.
pub fn poll<T>(patience: Duration, mut ready: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        let answer = ready();
        if answer.is_some() || start.elapsed() >= patience {
            return answer;
        }
        let pause = start.elapsed() / 8;
        std::thread::sleep(pause.clamp(Duration::from_micros(500), Duration::from_millis(50)));
    }
}
