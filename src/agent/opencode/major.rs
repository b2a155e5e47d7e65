//! What differs between OpenCode's two major versions, which are installed under the same name.

use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};

use super::entries;
use super::settings::{INTERFACE_CONFIG, inline_config};
use crate::agent::version::Version;
use crate::agent::{Setup, extension, invocation};
use crate::model::transcript::Entry;

/// Writes files of this folder for the member, and returns the path of the last.
macro_rules! write_plugin {
    ($setup:ident: $($name:literal),+) => {{
        let [.., last] =
            [$(extension::write($setup, concat!("opencode/", $name), include_str!($name))?),+];
        last
    }};
}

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
        let plugin = write_plugin!(setup: "shared.js", "v1.js");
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
        let server = write_plugin!(setup: "shared.js", "v2/channel.js", "v2/events.js", "v2/permissions.js", "v2/tui.js", "v2/server.js");
        let package = server.trim_end_matches("/server.js");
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
