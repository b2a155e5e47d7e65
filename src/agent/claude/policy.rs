//! Names the managed policy that would defeat our flags. We can read only its files, and not what a
//! server or a macOS profile sets.

use std::path::Path;

use anyhow::Result;

use super::settings::Settings;
use crate::model::{MemberSpec, PermissionMode, refuse};
use crate::os::claude_settings::{is_policy, managed_servers};

pub const ASK_ADMINISTRATOR: &str = "ask the administrator of that policy to change it";

pub fn check(spec: &MemberSpec, settings: &Settings) -> Result<()> {
    let name = &spec.name;
    if let Some(file) = managed_servers() {
        refuse!("the policy in {} bars the MCP server that {name} needs", file.display(); "{ASK_ADMINISTRATOR}");
    }
    let bypasses = spec.permission_mode == Some(PermissionMode::BypassPermissions);
    if let Some((file, key, what)) = obstacle(settings, bypasses, !spec.allow.is_empty()) {
        refuse!("{key} in the policy {} bars {name}'s {what}", file.display(); "{ASK_ADMINISTRATOR}");
    }
    Ok(())
}

/// Returns the file and the key that are in a member's way, and what they bar.
fn obstacle(
    settings: &Settings,
    bypasses: bool,
    has_rules: bool,
) -> Option<(&Path, &'static str, &'static str)> {
    let keys = [
        ("/disableSideloadFlags", true, "team tools and plugin"),
        ("/permissions/disableBypassPermissionsMode", bypasses, "`permission_mode`"),
        ("/allowManagedPermissionRulesOnly", has_rules, "`allow`"),
    ];
    keys.into_iter().filter(|(_, matters, _)| *matters).find_map(|(key, _, what)| {
        let (file, value) = settings.values(key).find(|(file, _)| is_policy(file))?;
        (*value == true || *value == "disable").then_some((file, &key[1..], what))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::os::CLAUDE_POLICY;

    #[test]
    fn a_key_is_in_the_way_only_in_a_policy_and_only_of_a_member_that_needs_what_it_bars() {
        let barred = |file: &str, keys: &Value, needs: bool| {
            let settings = Settings(vec![(file.into(), keys.clone())]);
            obstacle(&settings, needs, needs).is_some()
        };
        for (keys, bars_everyone) in [
            (json!({ "disableSideloadFlags": true }), true),
            (json!({ "permissions": { "disableBypassPermissionsMode": "disable" } }), false),
            (json!({ "allowManagedPermissionRulesOnly": true }), false),
        ] {
            assert!(barred(CLAUDE_POLICY, &keys, true) && !barred("/settings.json", &keys, true));
            assert_eq!(barred(CLAUDE_POLICY, &keys, false), bars_everyone);
        }
        assert!(!barred(CLAUDE_POLICY, &json!({ "disableSideloadFlags": false }), true));
    }
}
