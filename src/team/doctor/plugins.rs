//! The check of Claude Code's plugins.

use std::path::Path;

use super::check::Check;
use crate::config::Plugins;
use crate::os::Environment;

/// Returns one line for each plugin whose roles and gates the team goes without.
pub(super) fn skipped(folder: &Path, env: &Environment) -> Vec<Check> {
    let Plugins { disabled, broken, .. } = Plugins::load(folder, env);
    let disabled = disabled
        .into_iter()
        .map(|id| Check::ok("plugin", format!("the plugin {id} is skipped: it is disabled")));
    disabled
        .chain(broken.into_iter().map(|it| Check::warning("plugin", it.cause, it.hint)))
        .collect()
}
