//! Starts Pi with our extension.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::json;

use super::{entries, settings, trust};
use crate::agent::extension::{self, Session};
use crate::agent::profile::Profile;
use crate::agent::{Adapter, Setup};
use crate::os::{files, paths};

const MODULES: &[(&str, &str)] = &[
    ("conversation.mjs", include_str!("conversation.mjs")),
    ("extension.mjs", include_str!("extension.mjs")),
    ("mail.mjs", include_str!("mail.mjs")),
    ("permissions.mjs", include_str!("permissions.mjs")),
    ("prompts.mjs", include_str!("prompts.mjs")),
    ("team_tools.mjs", include_str!("team_tools.mjs")),
];

pub fn start(
    profile: &'static Profile,
    setup: &Setup<'_>,
    command: &mut Command,
) -> Result<Box<dyn Adapter>> {
    let (spec, mut session) = (setup.spec, Session::listen(profile, setup)?);
    session.opening_dialog = Some(trust::dialog);
    session.settings["mode"] = json!(spec.permission_mode);
    session.settings["rules"] = json!(settings::Rules::of(spec.permission_mode));
    session.settings["folder"] = paths::text(spec.folder.clone())?.into();

    let entry = extension::write(setup, "pi", MODULES)? + "/extension.mjs";
    // Pi exits if it cannot load the extension, or if no extension knows this flag. So a flag of the
    // user's that lacks its value, and takes our next word for it, leaves no Pi without a guard.
    command.args(["--extension", &entry]);
    command.arg(format!("--paneteam-socket={}", session.socket().display()));

    if let Some(model) = &spec.model {
        command.args(["--model", model]);
    }
    if let Some(effort) = spec.role.as_ref().and_then(|role| role.effort.as_ref()) {
        command.args(["--thinking", effort]);
    }
    if let Some(file) = setup.conversation.as_ref().map(|it| &it.transcript)
        && let Some(flag) = resume_flag(file, &spec.folder)
    {
        command.arg(flag).arg(file);
    }
    Ok(Box::new(session))
}

/// Pi resumes a conversation in the folder where it began, so a member that has moved gets a copy. A
/// conversation has no file until its first prompt.
fn resume_flag(transcript: &Path, folder: &Path) -> Option<&'static str> {
    let has_moved = files::resolve(&entries::folder_of(transcript)?) != files::resolve(folder);
    Some(if has_moved { "--fork" } else { "--session" })
}
