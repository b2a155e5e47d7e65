//! This module makes the detach key return a person to the session that they came from.
//!
//! tmux has one `prefix` table for all sessions. So our binding acts as tmux's own does, except for
//! the client that was last switched to a team's session.

use tmux_interface::TmuxCommand;

use super::commands::{command, script};

/// This option of a team's session holds the process id of that client.
const VISITOR_OPTION: &str = "@paneteam_visitor";
/// This global option is set while the key has our binding.
const REBOUND_OPTION: &str = "@paneteam_detach_key";

pub fn list_bindings() -> TmuxCommand<'static> {
    command(&["list-keys"])
}

/// Run these before the current client is switched to `session`. `bindings` is the output of
/// [`list_bindings`]. A binding of the user's own is left alone.
pub fn install(session: &str, bindings: &str) -> Vec<TmuxCommand<'static>> {
    let mut commands =
        vec![command(&["set-option", "-F", "-t", session, VISITOR_OPTION, "#{client_pid}"])];
    let default = ["bind-key", "-T", "prefix", "d", "detach-client"];
    if bindings.lines().any(|line| line.split_whitespace().eq(default)) {
        let is_visitor = format!(
            "#{{&&:#{{client_last_session}},#{{==:#{{{VISITOR_OPTION}}},#{{client_pid}}}}}}"
        );
        let go_back = format!("set-option -u {VISITOR_OPTION} ; switch-client -l");
        commands.push(bind(&["if-shell", "-F", &is_visitor, &go_back, "detach-client"]));
        commands.push(command(&["set-option", "-g", REBOUND_OPTION, "1"]));
    }
    commands
}

/// Gives the key its own binding back, unless another team has a visitor.
pub fn uninstall(session: &str) -> [TmuxCommand<'static>; 2] {
    let is_unused = format!("#{{&&:#{{{REBOUND_OPTION}}},#{{==:#{{S:#{{{VISITOR_OPTION}}}}},}}}}");
    let restore = [bind(&["detach-client"]), command(&["set-option", "-gu", REBOUND_OPTION])];
    [
        command(&["set-option", "-qu", "-t", session, VISITOR_OPTION]),
        command(&["if-shell", "-F", &is_unused, &script(&restore)]),
    ]
}

fn bind(action: &[&str]) -> TmuxCommand<'static> {
    let key = ["bind-key", "-N", "Detach the current client", "-T", "prefix", "d"];
    command(&[&key, action].concat())
}
