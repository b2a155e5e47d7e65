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

/// Writes the extension's files, each a name and a text, and returns the path of their folder.
/// `folder` is its name in `src/agent`, so that their imports work as they do there.
pub fn write(setup: &Setup<'_>, folder: &str, modules: &[(&str, &str)]) -> Result<String> {
    let root = setup.member_dir.join("agent");
    files::write_with_folders(&root.join("extension/runner.mjs"), include_str!("runner.mjs"))?;
    let folder = root.join(folder);
    for (name, text) in modules {
        files::write_with_folders(&folder.join(name), text)?;
    }
    paths::text(folder)
}
