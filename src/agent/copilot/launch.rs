//! Starts Copilot CLI with our plugin.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::json;

use super::opening;
use super::user_files::{self, ALLOW_ALL};
use crate::agent::adapter::TOOL_TIMEOUT;
use crate::agent::extension::{self, Session};
use crate::agent::profile::Profile;
use crate::agent::{Adapter, Setup, invocation};
use crate::model::PermissionMode;
use crate::os::{files, paths};

/// We turn extensions on with this, since `--experimental` would be saved in the user's settings.
pub const FEATURES: &str = "COPILOT_CLI_ENABLED_FEATURE_FLAGS";

const MODULES: &[(&str, &str)] = &[
    ("calls.mjs", include_str!("calls.mjs")),
    ("dialogs.mjs", include_str!("dialogs.mjs")),
    ("late-briefing.sh", include_str!("late-briefing.sh")),
    ("mail.mjs", include_str!("mail.mjs")),
    ("member.mjs", include_str!("member.mjs")),
    ("turns.mjs", include_str!("turns.mjs")),
];

pub fn start(
    profile: &'static Profile,
    setup: &Setup<'_>,
    command: &mut Command,
) -> Result<Box<dyn Adapter>> {
    let Setup { spec, env, .. } = *setup;
    let mode = spec.permission_mode;
    let id = match &setup.conversation {
        Some(conversation) => conversation.id.clone(),
        None => uuid::Uuid::new_v4().to_string(),
    };
    let may_allow_all = mode.map_or_else(
        || user_files::may_allow_all(env),
        |it| it == PermissionMode::BypassPermissions,
    );
    let mut session = Session::listen(profile, setup)?;
    session.opening_dialog = Some(opening::dialog);
    session.shows_draft = Some(shows_draft);
    session.settings["start"] = json!({ "session": id, "mode": mode, "mayAllowAll": may_allow_all, "loggedOut": opening::LOGGED_OUT });

    let features = match env.get(FEATURES) {
        Some(own) => OsString::from_iter([own, ",EXTENSIONS".as_ref()]),
        None => "EXTENSIONS".into(),
    };
    invocation::replace(command, env, FEATURES, features);
    if !may_allow_all {
        invocation::replace(command, env, ALLOW_ALL, "false");
    }
    let server = json!({
        "type": "local", "command": setup.paneteam, "args": ["mcp"], "tools": ["*"],
        "timeout": TOOL_TIMEOUT.as_millis(), "deferTools": "never",
    });
    let effort = spec.role.as_ref().and_then(|role| role.effort.as_ref());
    command
        .arg(format!("--session-id={id}"))
        .arg(format!("--plugin-dir={}", write_plugin(setup, session.socket())?))
        .arg("--allow-tool=extension-permission-access(plugin:paneteam:paneteam)")
        .arg(format!("--additional-mcp-config={}", json!({ "mcpServers": { "paneteam": server } })))
        .arg("--allow-tool=paneteam")
        .args(mode.map_or(&[][..], mode_flags))
        .args(spec.model.as_ref().map(|model| format!("--model={model}")))
        .args(effort.map(|effort| format!("--reasoning-effort={effort}")));
    Ok(Box::new(session))
}

/// The input runs from the last prompt sign to the line below it. If it is not found, it may hold anything.
fn shows_draft(screen: &str) -> bool {
    let input = screen.rsplit_once('❯').and_then(|(_, rest)| rest.split('─').next());
    input.is_none_or(|it| !it.trim().is_empty())
}

/// A resumed session would keep its last mode, so each names one. The extension enforces `dontAsk`.
fn mode_flags(mode: PermissionMode) -> &'static [&'static str] {
    match mode {
        PermissionMode::Plan => &["--mode=plan"],
        PermissionMode::AcceptEdits => &["--mode=interactive", "--allow-tool=write"],
        PermissionMode::BypassPermissions => &["--mode=interactive", "--allow-all"],
        _ => &["--mode=interactive"],
    }
}

/// Returns the plugin's folder.
fn write_plugin(setup: &Setup<'_>, socket: &Path) -> Result<String> {
    let path = |name| paths::text(setup.member_dir.join("agent/copilot").join(name));
    let (pid_file, briefing_file) = (path("pid")?, path("briefing")?);
    files::remove_file(pid_file.as_ref())?;
    files::remove_file(briefing_file.as_ref())?;

    // The extension's checks end with its process. This hook outlives it, and then refuses each call.
    let refusal = json!({
        "permissionDecision": "deny",
        "permissionDecisionReason": "paneteam's extension is not running. Ask the user to restart you.",
    });
    let guard = format!(
        "{{ read -r pid <{} && kill -0 \"$pid\"; }} 2>/dev/null || echo {}",
        shlex::try_quote(&pid_file)?,
        shlex::try_quote(&refusal.to_string())?
    );
    let late_briefing = shlex::try_join(["bash", &path("late-briefing.sh")?, &briefing_file])?;
    let run = |script| json!([{ "type": "command", "bash": script }]);
    let hooks = json!({ "preToolUse": run(guard), "sessionStart": run(late_briefing) });
    let hooks = json!({ "version": 1, "hooks": hooks });
    let manifest = json!({ "name": "paneteam", "extensions": "extensions", "hooks": "hooks.json" });
    let entry = format!(
        "import {{ join }} from \"../../member.mjs\";\nawait join({}, {}, {});\n",
        json!(socket),
        json!(pid_file),
        json!(briefing_file)
    );
    let generated = [
        ("plugin.json", &*manifest.to_string()),
        ("hooks.json", &hooks.to_string()),
        ("extensions/paneteam/extension.mjs", &entry),
    ];
    extension::write(setup, "copilot", &[MODULES, &generated].concat())
}
