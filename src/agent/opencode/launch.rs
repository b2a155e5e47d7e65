//! Starts OpenCode with our plugin.

use std::process::Command;

use anyhow::Result;
use serde_json::json;

use super::major::Major;
use super::settings::{INLINE_CONFIG, inline_config, permissions};
use crate::agent::extension::Session;
use crate::agent::profile::Profile;
use crate::agent::{Adapter, Setup, invocation};

pub fn start(
    profile: &'static Profile,
    setup: &Setup<'_>,
    command: &mut Command,
) -> Result<Box<dyn Adapter>> {
    let session = Session::listen(profile, setup)?;
    let mut config = inline_config(setup.env, INLINE_CONFIG)?;
    // The mode is here, so that it holds even if the runner cannot be reached.
    let permissions = permissions(setup.spec.permission_mode);
    let options = json!({ "socket": session.socket(), "permissions": permissions });
    (Major::of(setup.version).set_up)(setup, options, &mut config, command)?;
    invocation::replace(command, setup.env, INLINE_CONFIG, config.to_string());
    Ok(Box::new(session))
}
