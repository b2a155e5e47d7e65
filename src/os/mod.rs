//! Processes, terminals, files, locks and the diagnostic log. All that differs between Linux and
//! macOS is in `system`.

pub mod applications;
pub mod checkout;
pub mod claude_settings;
pub mod command;
pub mod copy;
mod environment;
pub mod fault;
pub mod files;
pub mod folder_id;
mod hint;
pub mod letter_case;
pub mod lock;
pub mod log;
pub mod logout;
pub mod pager;
pub mod paths;
pub mod pipe;
pub mod process;
pub mod sandbox;
pub mod sleep;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod system;
pub mod terminal;
mod threads;

pub use environment::Environment;
pub use hint::{as_refusal, hint};
pub use log::OrLog;
#[cfg(test)]
pub use system::CLAUDE_POLICY;
pub use system::{
    OPEN_FILES_RAISE_EVENTS, WATCH_LIMITS, boot_id, is_shared_mount, notification_command,
    raise_watch_limit, sync_in_order,
};
pub use threads::{Wakeup, in_threads, poll};
