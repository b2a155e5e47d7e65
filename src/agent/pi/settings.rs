//! What each permission mode lets Pi do. `permissions.mjs` sorts the calls, and applies these rules.

use serde::Serialize;

use crate::model::PermissionMode;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Rule {
    Deny,
    Ask,
    Allow,
}

/// Reading in the member's folder needs no rule, and nor do the team's tools.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Rules {
    edit: Rule,
    /// An edit outside the member's folder, or of the settings of git, an agent or the team.
    guarded_edit: Rule,
    /// A shell command, a read elsewhere, and any tool of an extension or an MCP server.
    other: Rule,
}

impl Rules {
    pub fn of(mode: Option<PermissionMode>) -> Self {
        use Rule::{Allow, Ask, Deny};
        let (edit, guarded_edit, other) = match mode {
            // With no mode Pi is as it is by itself.
            None | Some(PermissionMode::BypassPermissions) => (Allow, Allow, Allow),
            Some(PermissionMode::AcceptEdits) => (Allow, Ask, Ask),
            Some(PermissionMode::Manual) => (Ask, Ask, Ask),
            Some(PermissionMode::Plan) => (Deny, Deny, Ask),
            Some(PermissionMode::DontAsk | PermissionMode::Auto) => (Deny, Deny, Deny),
        };
        Self { edit, guarded_edit, other }
    }
}

#[test]
fn a_stricter_mode_does_nothing_unasked_that_a_looser_one_would_not() {
    use PermissionMode::{AcceptEdits, BypassPermissions, DontAsk, Manual, Plan};
    let modes = [Plan, DontAsk, Manual, AcceptEdits, BypassPermissions];
    let unasked = modes.map(|mode| {
        let Rules { edit, guarded_edit, other } = Rules::of(Some(mode));
        [edit, guarded_edit, other].map(|rule| rule == Rule::Allow)
    });
    assert!(modes.is_sorted());
    assert!((0..3).all(|kind| unasked.iter().is_sorted_by_key(|mode| mode[kind])));
    assert_eq!(unasked[2], [false; 3]);
}
