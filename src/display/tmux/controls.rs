//! The keys and the mouse of a team's session.
//!
//! A session with a key table of its own loses the bindings of `root`, so ours starts as a copy.

use anyhow::Result;
use tmux_interface::{SetOption, TmuxCommand};

use super::run::{set, words};
use super::survey::Pane;
use super::{Tmux, looks};
use crate::display::Controls;

pub const DIGEST_OPTION: &str = "@paneteam_controls";
/// Each holds the pane that a key goes to.
pub const NEXT_OPTION: &str = "@paneteam_next";
pub const PREVIOUS_OPTION: &str = "@paneteam_previous";
pub const NEEDY_OPTION: &str = "@paneteam_needy";

impl Controls<'_> {
    pub(super) fn digest(&self) -> String {
        let all = format!("{:?}", (self.keys, &self.dashboard));
        format!("{:x}", xxhash_rust::xxh3::xxh3_64(all.as_bytes()))
    }
}

impl Tmux {
    /// Gives the session of `home`, a member's pane, its controls. Returns the key for attention.
    pub(super) fn install(&self, controls: &Controls<'_>, home: &Pane) -> Result<Option<String>> {
        // By itself it would start a server if there were none. Listing an empty table is an error.
        let list = words(&["if-shell", "-F", "1", "list-keys -T root"]);
        let root = match self.run(vec![list]) {
            Err(error) if error.to_string().contains("doesn't exist") => String::new(),
            printed => printed?,
        };
        let root = root.lines().filter(|line| line.starts_with("bind-key"));
        let root: Vec<_> = root.filter_map(|line| line.split_once("-T root ")).collect();
        let is_taken =
            |key: &str| root.iter().any(|it| it.1.split_whitespace().next() == Some(key));
        let [next, previous, dashboard, attention] = controls.keys.in_effect(is_taken);

        let table = self.key_table();
        let option = |name, value: String| set(SetOption::new(), &home.id, name, value);
        // First something that fails if the team has been brought down meanwhile.
        let mut commands = vec![words(&["has-session", "-t", &home.id])];
        commands.extend(self.remove_key_table());
        // tmux prints a binding as it would read it, so it gets to parse them.
        let copies = root.iter().map(|(flags, rest)| format!("{flags}-T {table} {rest}"));
        commands.extend(copies.map(|line| words(&["if-shell", "-F", "1", &line])));
        let mut bind = |key: Option<&str>, action: &[&str]| {
            let bind = key.map(|key| words(&[&["bind-key", "-T", &table, key], action].concat()));
            commands.extend(bind);
        };
        for (key, target) in
            [(next, NEXT_OPTION), (previous, PREVIOUS_OPTION), (attention, NEEDY_OPTION)]
        {
            let go = format!(
                "run -C 'select-window -t #{{{target}}} ; select-pane -Z -t #{{{target}}}'"
            );
            bind(
                key,
                &["if-shell", "-F", &format!("#{{{target}}}"), &go, "display 'Nobody needs you'"],
            );
        }
        // A popup takes every key, so the dashboard itself ends on this one.
        let mut popup = vec!["display-popup", "-EE", "-w", "100%", "-h", "100%"];
        popup.extend((!home.version.starts_with("3.2")).then_some("-B"));
        popup.extend(controls.dashboard.iter().map(String::as_str));
        popup.extend(["--toggle-key", dashboard.unwrap_or_default()]);
        bind(dashboard, &popup);

        let hints = [(next, "next"), (dashboard, "dashboard")].into_iter();
        let hints = hints.filter_map(|(key, action)| Some(looks::hint(key?, action))).collect();
        let looks = looks::session_options(controls.team).into_iter();
        commands.extend(looks.map(|(name, value)| option(name, value)));
        commands.extend([
            match controls.keys.mouse {
                Some(false) => unset(&home.id, "mouse"),
                _ => option("mouse", "on".into()),
            },
            option(looks::HINTS_OPTION, hints),
            option("key-table", table.clone()),
            option(DIGEST_OPTION, controls.digest()),
        ]);
        self.run(commands).map(|_| attention.map(str::to_owned))
    }

    /// To remove a table that is not there is an error, so it is made first.
    pub(super) fn remove_key_table(&self) -> [TmuxCommand<'static>; 2] {
        let table = self.key_table();
        [
            words(&["bind-key", "-T", &table, "F1", "send-keys"]),
            words(&["unbind-key", "-a", "-T", &table]),
        ]
    }

    fn key_table(&self) -> String {
        format!("paneteam-{}", crate::model::text::head(&self.run, 12))
    }
}

/// Gives a session that outlives the team the user's own keys and status line again.
pub fn uninstall(session: &str) -> impl Iterator<Item = TmuxCommand<'static>> {
    let options = ["key-table", "mouse", DIGEST_OPTION].into_iter().chain(looks::SESSION_OPTIONS);
    options.map(move |option| unset(session, option))
}

fn unset(target: &str, option: &str) -> TmuxCommand<'static> {
    words(&["set-option", "-u", "-t", target, option])
}
