//! The adapter for any agent that runs JavaScript of ours as an extension or a plugin.
//!
//! The extension connects to the runner's socket through `runner.mjs`, and the two exchange lines of
//! JSON. It reports [`AgentEvent`](super::event::AgentEvent)s, asks before each edit and command, and
//! obeys orders. So the agent opens no port, and none of the user's files is changed.

mod session;

use anyhow::Result;

pub use session::Session;

use super::Setup;
use crate::os::{files, paths};

/// Writes one of the extension's files, and returns its path. `name` is its path below `src/agent`,
/// so that its imports work as they do there.
pub fn write(setup: &Setup<'_>, name: &str, text: &str) -> Result<String> {
    let path = setup.member_dir.join("agent").join(name);
    files::write_with_folders(
        &setup.member_dir.join("agent/extension/runner.mjs"),
        include_str!("runner.mjs"),
    )?;
    files::write_with_folders(&path, text)?;
    paths::text(path)
}
