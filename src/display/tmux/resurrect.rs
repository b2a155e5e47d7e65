//! This module keeps tmux-resurrect, and tmux-continuum through it, away from a team's panes.
//!
//! The plugin cannot bring a member back. It would restore each pane as an idle shell, in a session
//! that takes the team's name. The options are set even if the plugin is not loaded, since it may
//! load later.

use tmux_interface::TmuxCommand;

use super::commands::{command, script};
use super::options::RUN_OPTION;

/// The plugin evaluates this option in bash after each save, with the saved file's path appended.
const SAVE_HOOK: &str = "@resurrect-hook-post-save-layout";
const USERS_SAVE_HOOK: &str = "@paneteam_users_save_hook";

pub fn protect_team() -> [TmuxCommand<'static>; 2] {
    let wrap_hook = script(&[
        command(&["set-option", "-gF", USERS_SAVE_HOOK, &format!("#{{{SAVE_HOOK}}}")]),
        command(&["set-option", "-g", SAVE_HOOK, &save_hook()]),
    ]);
    let is_unwrapped = format!("#{{?#{{m:paneteam_saved*,#{{{SAVE_HOOK}}}}},0,1}}");
    [
        // Without this, a restore takes a server with one pane for empty, and kills that pane.
        command(&["set-option", "-g", "@resurrect-never-overwrite", "on"]),
        command(&["if-shell", "-F", &is_unwrapped, &wrap_hook]),
    ]
}

/// Removes every team's windows from the saved file, and then runs the user's own hook. A line of
/// that file starts with its kind, its session's name and its window's index.
fn save_hook() -> String {
    let windows = format!("#{{?{RUN_OPTION},#{{window_index}} #{{session_name}},}}");
    let filter = r#"!saved { ours[$0]; next } !($1 ~ /^(pane|window)$/ && ($3 " " $2) in ours)"#;
    format!(
        r#"paneteam_saved() {{ tmux list-panes -a -F '{windows}' | awk -F '\t' '{filter}' - saved=1 "$1" >"$1.new" && mv "$1.new" "$1"; local own="$(tmux show-option -gqv {USERS_SAVE_HOOK})"; [ -z "$own" ] || eval "$own"' "$@"'; }}; paneteam_saved"#
    )
}
