//! `doctor --notify` sends a test alert by every route that the team file leaves on.

use std::io::IsTerminal;

use anyhow::Result;
use jiff::Timestamp;

use super::{Check, Doctor};
use crate::model::{Alert, Need, Notify, text};
use crate::os::{self, Environment};
use crate::store::Registry;

use crate::team::alert_routes::{AlertRoutes, Failure};
use crate::team::environment::Context;

const TEXT: &str = "This is a test alert from `paneteam doctor --notify`.";

impl Doctor {
    pub fn send_test_alert(&self) -> Result<Vec<Check>> {
        // The team file is read again, so that a change to it can be tried before the next `up`.
        let target = self.target()?;
        let Notify { bell, desktop, command } = target.plan.spec.rules.notify;
        let routes = AlertRoutes {
            web_address: Registry::new(&Environment::current())?.web_address(),
            team: target.name,
            folder: target.folder,
            env: Context::of_caller()?.env,
        };
        let off = |subject| Check::ok(subject, "it is turned off under [notify]");
        let mut checks = vec![if bell { ring_bell(&routes) } else { off("bell") }];
        match desktop {
            true => checks.extend([notify_terminals(&routes), notify_system(&routes)]),
            false => checks.push(off("desktop")),
        }
        checks.push(match command {
            Some(line) => run_command(&routes, &line),
            None => Check::ok("command", "no notify.command is set"),
        });
        Ok(checks)
    }
}

fn ring_bell(routes: &AlertRoutes) -> Check {
    if !std::io::stdout().is_terminal() {
        let fix = "run this in a terminal, with no pipe";
        return Check::warning("bell", "it was not rung, since the output is no terminal", fix);
    }
    routes.ring_bell();
    Check::ok("bell", "it was rung in this terminal")
}

fn notify_terminals(routes: &AlertRoutes) -> Check {
    let fix = "use iTerm2, Ghostty, WezTerm, kitty or foot, or rely on another route";
    match routes.notify_terminals(TEXT) {
        Ok(0) => {
            Check::warning("terminal", "this terminal is not known to show notifications", fix)
        }
        Ok(count) => {
            let sent = format!("a notification was sent to {}", text::count(count, "terminal"));
            Check::ok("terminal", sent + "; some show one only while they are in the background")
        }
        Err(error) => Check::warning("terminal", format!("{error:#}"), "check that tmux answers"),
    }
}

fn notify_system(routes: &AlertRoutes) -> Check {
    let program = os::notification_command("", "").remove(0);
    let warning = |finding: String| {
        Check::warning(
            "desktop",
            finding,
            "rely on the terminal's notification, or set notify.command",
        )
    };
    match routes.notify_system(TEXT) {
        None => warning(format!("{program} is not installed")),
        Some(Err(Failure { how, said })) => warning(format!("{program} {how}{said}")),
        // osascript succeeds even if macOS shows nothing.
        Some(Ok(())) if cfg!(target_os = "macos") => Check::ok(
            "desktop",
            "osascript took a notification; if none shows, allow Script Editor's in System Settings",
        ),
        Some(Ok(())) => Check::ok("desktop", format!("{program} took a notification")),
    }
}

fn run_command(routes: &AlertRoutes, line: &str) -> Check {
    let alert = Alert { kind: Need::Mail, member: None, text: TEXT.to_owned() };
    let problem = |finding: String| Check::problem("command", finding, "correct it under [notify]");
    match routes.run_command(line, Timestamp::now(), &alert) {
        Some(Ok(())) => Check::ok("command", "notify.command took the alert"),
        Some(Err(Failure { how, said })) => problem(format!("notify.command {how}{said}")),
        None => problem("there is no shell to run notify.command".to_owned()),
    }
}
