//! This module gives a team's session its key bindings, mouse setting and status line.
//!
//! A session with its own key table loses the bindings of `root`, so ours starts as a copy of it.

use anyhow::Result;
use tmux_interface::TmuxCommand;

use super::commands::{Scope, command, set_option, set_options};
use super::list_panes::Pane;
use super::options::{self, ATTENTION_OPTION, DIGEST_OPTION, NEXT_OPTION, PREVIOUS_OPTION};
use super::server::{ErrorKind, Tmux};
use crate::display::Controls;
use crate::model::text;

pub fn digest(controls: &Controls<'_>) -> String {
    let all = format!("{:?}", (controls.keys, &controls.dashboard));
    format!("{:x}", xxhash_rust::xxh3::xxh3_64(all.as_bytes()))
}

/// Installs the controls in the session of `pane`. Returns the attention key, if there is one.
pub fn install(tmux: &Tmux, controls: &Controls<'_>, pane: &Pane) -> Result<Option<String>> {
    // A bare `list-keys` would start a server if there were none. It fails for an empty table.
    let root = match tmux.run(vec![command(&["if-shell", "-F", "1", "list-keys -T root"])]) {
        Err(error) if ErrorKind::of(&error) == ErrorKind::NoKeyTable => String::new(),
        printed => printed?,
    };
    let root = root.lines().filter(|line| line.starts_with("bind-key"));
    let root: Vec<_> = root.filter_map(|line| line.split_once("-T root ")).collect();
    let is_taken = |key: &str| root.iter().any(|it| it.1.split_whitespace().next() == Some(key));
    let [next, previous, dashboard, attention] = controls.keys.in_effect(is_taken);

    let table = key_table(&tmux.run);
    let option = |name, value: &str| set_option(Scope::Session, &pane.id, name, value);
    // The first command fails if the team has been brought down in the meantime.
    let mut commands = vec![command(&["has-session", "-t", &pane.id])];
    commands.extend(remove_key_table(&tmux.run));
    // tmux prints bindings in its own syntax, so `if-shell` passes them back to its parser.
    let copies = root.iter().map(|(flags, rest)| format!("{flags}-T {table} {rest}"));
    commands.extend(copies.map(|line| command(&["if-shell", "-F", "1", &line])));
    let mut bind = |key: Option<&str>, action: &[&str]| {
        let bind = key.map(|key| command(&[&["bind-key", "-T", &table, key], action].concat()));
        commands.extend(bind);
    };
    let jumps = [(next, NEXT_OPTION), (previous, PREVIOUS_OPTION), (attention, ATTENTION_OPTION)];
    for (key, target) in jumps {
        let pane = format!("#{{{target}}}");
        let go = format!("run -C 'select-window -t {pane} ; select-pane -Z -t {pane}'");
        bind(key, &["if-shell", "-F", &pane, &go, "display 'Nobody needs you'"]);
    }
    // Every agent takes a line feed for a new line, whether or not it asks tmux for extended keys.
    let is_member = format!("#{{{}}}", options::MEMBER_OPTION);
    let new_line = ["if-shell", "-F", &is_member, "send-keys -H 0a", "send-keys"];
    bind(Some("S-Enter").filter(|key| !is_taken(key)), &new_line);
    // A popup receives every key, so the dashboard itself has to quit on the key that opens it.
    let mut popup = vec!["display-popup", "-EE", "-w", "100%", "-h", "100%"];
    popup.extend((!pane.server_version.starts_with("3.2")).then_some("-B"));
    popup.extend(controls.dashboard.iter().map(String::as_str));
    popup.extend(["--toggle-key", dashboard.unwrap_or_default()]);
    bind(dashboard, &popup);

    let hints = [(next, "next"), (dashboard, "dashboard")].into_iter();
    let hints: String =
        hints.filter_map(|(key, action)| Some(options::hint(key?, action))).collect();
    commands.extend(set_options(Scope::Session, &pane.id, options::session_options(controls.team)));
    commands.extend([
        match controls.keys.mouse {
            Some(false) => unset(&pane.id, "mouse"),
            _ => option("mouse", "on"),
        },
        option(options::HINTS_OPTION, &hints),
        option("key-table", &table),
        option(DIGEST_OPTION, &digest(controls)),
    ]);
    tmux.run(commands).map(|_| attention.map(str::to_owned))
}

/// A terminal sends Shift+Enter as Enter unless tmux asks it for extended keys, which only the whole
/// server can do. The feature has a fixed index, so that a second team does not add it again.
pub fn ask_for_extended_keys() -> [TmuxCommand<'static>; 2] {
    let is_off = "#{||:#{==:#{extended-keys},off},#{==:#{extended-keys},0}}";
    [
        command(&["if-shell", "-F", is_off, "set-option -s extended-keys on"]),
        command(&["set-option", "-s", "terminal-features[713]", "xterm*:extkeys"]),
    ]
}

/// Removing a table that does not exist is an error, so the first command creates it.
pub fn remove_key_table(run: &str) -> [TmuxCommand<'static>; 2] {
    let table = key_table(run);
    [
        command(&["bind-key", "-T", &table, "F1", "send-keys"]),
        command(&["unbind-key", "-a", "-T", &table]),
    ]
}

fn key_table(run: &str) -> String {
    format!("paneteam-{}", text::head(run, 12))
}

/// Restores the user's own keys and status line in a session that outlives the team.
pub fn uninstall<'a>(session: &str) -> impl Iterator<Item = TmuxCommand<'a>> {
    let names = ["key-table", "mouse", DIGEST_OPTION].into_iter().chain(options::SESSION_OPTIONS);
    names.map(move |option| unset(session, option))
}

fn unset(target: &str, option: &str) -> TmuxCommand<'static> {
    command(&["set-option", "-u", "-t", target, option])
}
