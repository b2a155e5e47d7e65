//! This module has the person's terminal show a desktop notification, by an escape code.
//!
//! That needs no permission beyond the terminal's own, and crosses ssh. tmux drops these codes from
//! a pane's output, so they are written straight to each terminal that is attached to it.

use std::path::Path;

use anyhow::Result;

use super::tmux::Tmux;
use crate::model::text;
use crate::os::{Environment, terminal};

const OWN_TERMINAL: &str = "/dev/tty";

#[derive(Debug, Clone, Copy, PartialEq)]
enum Code {
    Osc9,
    Osc99,
    Osc777,
}

/// Other terminals are sent nothing, since some print a code that they do not know.
const TERMINALS: [(&str, Code); 5] = [
    ("iterm", Code::Osc9),
    ("ghostty", Code::Osc9),
    ("wezterm", Code::Osc9),
    ("kitty", Code::Osc99),
    ("foot", Code::Osc777),
];

/// Notifies this process's terminal or, inside tmux, those of its server. `env` says where tmux is
/// installed. Returns how many terminals were sent the notification.
pub fn notify_terminals(env: &Environment, title: &str, body: &str) -> Result<usize> {
    let send = |tty: &Path, identity: &str| {
        code_for(identity).is_some_and(|code| terminal::show_on(tty, &sequence(code, title, body)))
    };
    let variable = |name| std::env::var(name).unwrap_or_default();
    let (server, mut env) = (variable("TMUX"), env.clone());
    if server.is_empty() {
        let program = Some(variable("TERM_PROGRAM")).filter(|it| !it.is_empty());
        let program = program.unwrap_or_else(|| variable("LC_TERMINAL"));
        return Ok(send(OWN_TERMINAL.as_ref(), &format!("{program} {}", variable("TERM"))).into());
    }
    env.set("TMUX", &server);
    let (native, others): (Vec<_>, Vec<_>) =
        Tmux::find(env)?.terminals()?.into_iter().partition(|it| it.is_native);
    // iTerm2 is sent all that the panes of its session print. `TMUX` ends with our session's number.
    let own_session = format!("${}", server.rsplit(',').next().unwrap_or_default());
    let is_sent_natively =
        native.iter().any(|it| it.session == own_session) && send(OWN_TERMINAL.as_ref(), "iterm");
    Ok(others.iter().filter(|it| send(&it.tty, &it.identity)).count()
        + usize::from(is_sent_natively))
}

fn code_for(identity: &str) -> Option<Code> {
    let identity = identity.to_lowercase();
    TERMINALS.into_iter().find(|(name, _)| identity.contains(name)).map(|(_, code)| code)
}

fn sequence(code: Code, title: &str, body: &str) -> String {
    let (title, body) = (text::line(title, 80).replace(';', ","), text::line(body, 240));
    match code {
        Code::Osc9 => format!("\x1b]9;{title}: {body}\x1b\\"),
        Code::Osc99 => format!("\x1b]99;;{title}: {body}\x1b\\"),
        Code::Osc777 => format!("\x1b]777;notify;{title};{body}\x1b\\"),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::properties::seeded;

    #[test]
    fn a_terminal_is_known_by_its_own_name_or_by_its_term() {
        assert_eq!(code_for("iTerm2 3.6.1 xterm-256color"), Some(Code::Osc9));
        assert_eq!(code_for(" xterm-kitty"), Some(Code::Osc99));
        assert_eq!(code_for("foot(1.20) foot"), Some(Code::Osc777));
        assert_eq!(code_for("Apple_Terminal xterm-256color"), None);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_text_ends_the_code_early(title in "[a;\x07\x1b\n\u{9c}]{0,6}", body in "[a;\\\\\x07\x1b\n\t\u{9c}]{0,9}") {
            for (_, code) in TERMINALS {
                prop_assert_eq!(sequence(code, &title, &body).matches(char::is_control).count(), 2);
            }
        }
    }
}
