//! Starts OpenCode with our plugin.

use std::process::Command;

use anyhow::Result;
use serde_json::json;

use super::settings::{INLINE_CONFIG, inline_config, permissions};
use crate::agent::extension::{self, Session};
use crate::agent::profile::Profile;
use crate::agent::{Adapter, Setup, invocation};

pub fn start(
    profile: &'static Profile,
    setup: &Setup<'_>,
    command: &mut Command,
) -> Result<Box<dyn Adapter>> {
    let (spec, session) = (setup.spec, Session::listen(profile, setup)?);
    let plugin = extension::write(setup, "opencode/plugin.js", include_str!("plugin.js"))?;
    let mut config = inline_config(setup.env)?;
    // The mode is here, so that it holds even if the runner cannot be reached.
    let permissions = permissions(spec.permission_mode);
    let ours = json!([plugin, { "socket": session.socket(), "permissions": permissions }]);
    config["plugin"] =
        config["plugin"].as_array().into_iter().flatten().cloned().chain([ours]).collect();
    invocation::replace(command, setup.env, INLINE_CONFIG, config.to_string());
    command.args(spec.model.as_ref().map(|model| format!("--model={model}")));
    Ok(Box::new(session))
}
