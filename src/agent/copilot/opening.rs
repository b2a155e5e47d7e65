//! The dialogs that Copilot CLI shows before it loads our extension.

use super::user_files::{self, ALLOW_ALL};
use crate::agent::profile::OpeningQuestion;
use crate::model::{MemberSpec, PermissionMode};
use crate::os::Environment;

const TRUST: &str = "Copilot CLI asks whether to trust the folder";
pub const LOGGED_OUT: &str = "Copilot CLI is logged out; log in with /login in its pane, \
    or run `copilot login` and restart it";

/// Foresees the question of trust, so that only one member in a folder shows it.
pub fn question(spec: &MemberSpec, env: &Environment) -> Option<OpeningQuestion> {
    // Any other mode turns the variable off.
    let keeps_variable =
        spec.permission_mode.is_none_or(|it| it == PermissionMode::BypassPermissions);
    let is_trusted = (keeps_variable && env.get(ALLOW_ALL).is_some_and(|it| it == "true"))
        || user_files::trusts(&spec.folder, env);
    (!is_trusted).then_some(OpeningQuestion { text: TRUST, is_about_folder: true })
}

/// A small pane shows only a dialog's last line, which all dialogs share.
pub fn dialog(screen: &str) -> Option<String> {
    if screen.contains("remember this folder") {
        return Some(format!("{TRUST}; answer in its pane"));
    }
    if screen.contains("/login to sign in") {
        return Some(LOGGED_OUT.to_owned());
    }
    screen.contains("to navigate").then(|| {
        "Copilot CLI asks a question, such as whether to trust the folder; answer in its pane"
            .to_owned()
    })
}

#[test]
fn a_dialog_is_known_even_by_its_last_line() {
    let named = |screen| dialog(screen).is_some_and(|it| it.contains("trust the folder"));
    assert!(named("│   2. Yes, and remember this folder for future sessions │"));
    assert!(named("│ ↑/↓ to navigate · enter to select · │\n│  esc to cancel   │"));
    assert_eq!(dialog("❯\n ● Loading: 1 plugin, 1 hook, 2 skills"), None);
}
