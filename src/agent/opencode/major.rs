//! What differs between OpenCode's two major versions, which are installed under the same name.

use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};

use super::entries;
use super::settings::{INTERFACE_CONFIG, inline_config};
use crate::agent::version::Version;
use crate::agent::{Setup, extension, invocation};
use crate::model::transcript::Entry;

const SHARED: (&str, &str) = ("shared.js", include_str!("shared.js"));
const PLUGIN_1: &[(&str, &str)] = &[SHARED, ("v1.js", include_str!("v1.js"))];
const PLUGIN_2: &[(&str, &str)] = &[
    SHARED,
    ("v2/channel.js", include_str!("v2/channel.js")),
    ("v2/claims.js", include_str!("v2/claims.js")),
    ("v2/events.js", include_str!("v2/events.js")),
    ("v2/permissions.js", include_str!("v2/permissions.js")),
    ("v2/server.js", include_str!("v2/server.js")),
    ("v2/tui.js", include_str!("v2/tui.js")),
];

pub struct Major {
    /// Adds our plugin, with these options, and the member's model to the inline configuration or
    /// to the command.
    pub set_up: fn(&Setup<'_>, options: Value, config: &mut Value, &mut Command) -> Result<()>,
    /// The arguments that print a session, whose id follows them.
    pub export: &'static [&'static str],
    pub entries_of: fn(&Value) -> Vec<Entry>,
}

impl Major {
    pub fn of(version: Option<Version>) -> Self {
        if version.is_some_and(|[major, ..]| major < 2) { VERSION_1 } else { VERSION_2 }
    }
}

const VERSION_1: Major = Major {
    set_up: |setup, options, config, command| {
        let plugin = extension::write(setup, "opencode", PLUGIN_1)? + "/v1.js";
        append(&mut config["plugin"], json!([plugin, options]));
        command.args(setup.spec.model.as_ref().map(|model| format!("--model={model}")));
        Ok(())
    },
    // `--pure` keeps the user's plugins from running, and from printing into the JSON.
    export: &["export", "--pure"],
    entries_of: entries::of_version_1,
};

/// Without `--standalone`, this version uses a background service that the user's sessions share.
const VERSION_2: Major = Major {
    set_up: |setup, options, config, command| {
        let package = extension::write(setup, "opencode", PLUGIN_2)? + "/v2";
        append(&mut config["plugins"], json!({ "package": package, "options": options }));
        if let Some(model) = &setup.spec.model {
            config["model"] = model.as_str().into();
        }
        // All interfaces in a folder share their tabs, and one can be set to approve every prompt.
        let mut interface = inline_config(setup.env, INTERFACE_CONFIG)?;
        interface["tabs"] = json!({ "mode": "off" });
        if setup.spec.permission_mode.is_some() {
            let mut session = interface["session"].as_object().cloned().unwrap_or_default();
            session.insert("permissions".into(), "prompt".into());
            interface["session"] = session.into();
        }
        invocation::replace(command, setup.env, INTERFACE_CONFIG, interface.to_string());
        command.arg("--standalone");
        Ok(())
    },
    export: &["session", "export", "--standalone"],
    entries_of: entries::of_version_2,
};

fn append(list: &mut Value, item: Value) {
    *list = list.as_array().into_iter().flatten().cloned().chain([item]).collect();
}
