//! `tmux -CC`: iTerm2 as a client that draws tmux's panes as its own.
//!
//! It is sent no border, status line or popup. It shows each pane's title, so that holds what a
//! border would, and the dashboard gets a window.

use anyhow::Result;
use tmux_interface::{NewWindow, SetOption, TmuxCommand};

use super::open::starting;
use super::run::{row, rows, set, words};
use super::survey::Pane;
use super::{RUN_OPTION, Tmux};
use crate::display::iterm2;
use crate::model::refuse;

pub const TITLE_OPTION: &str = "@paneteam_title";
/// A format, since tmux would expand the text itself. A dead pane has no runner to report on it.
const TITLE: &str = "#{?pane_dead,#{@paneteam_label} ✗ crashed,#{@paneteam_title}}";

impl Tmux {
    /// Whether a client started from here would be iTerm2's. Another tmux would stand between them.
    pub(super) fn can_be_native(&self) -> bool {
        let is_unset = |name| self.env.get(name).is_none();
        // ssh passes this on, and so does every program that is started from iTerm2.
        let is_remote = self.env.get("LC_TERMINAL").is_some_and(|it| it == "iTerm2")
            && is_unset("TERM_PROGRAM");
        (iterm2::is_terminal(&self.env) || is_remote) && is_unset("TMUX") && is_unset("STY")
    }

    /// Makes the session of `home`, a member's pane, fit for iTerm2.
    pub(super) fn go_native(
        &self,
        home: &Pane,
        panes: &[Pane],
        dashboard: &[String],
    ) -> Result<()> {
        // iTerm2 looks at the global value, so ours cannot make up for it.
        let setting = self.run(vec![words(&["show-options", "-gw", "aggressive-resize"])])?;
        if setting.lines().any(|line| line == "aggressive-resize on") {
            refuse!(
                "iTerm2 will not show a tmux server that has aggressive-resize on";
                "run `tmux set -gw aggressive-resize off` and take it out of your tmux.conf, or use `paneteam attach --no-cc`"
            );
        }
        let mut commands = fit_borders(panes, true);
        if !panes.iter().any(Pane::is_dashboard) {
            let window = NewWindow::new().detached().window_name("dashboard").print();
            let window = window.target_window(format!("{}:", home.session));
            commands.push(starting(window.format(row(&["pane_id"])).build(), dashboard));
        }
        for [pane] in rows(&self.run(commands)?) {
            let (mark, title) = (
                set(SetOption::new().pane(), &pane, RUN_OPTION, &self.run),
                ["select-pane", "-t", &pane, "-T", "dashboard"],
            );
            self.run(vec![mark, words(&title)])?;
        }
        Ok(())
    }
}

/// Before iTerm2 3.7, the line that a border takes leaves each pane the wrong size.
pub fn fit_borders<'a>(
    panes: impl IntoIterator<Item = &'a Pane>,
    is_native: bool,
) -> Vec<TmuxCommand<'a>> {
    let place = if is_native { "off" } else { "top" };
    let ours = panes.into_iter().filter(|pane| pane.window.is_ours && pane.member.is_some());
    ours.map(|pane| set(SetOption::new().window(), &pane.id, "pane-border-status", place)).collect()
}

pub fn retitle(pane: &str) -> TmuxCommand<'static> {
    words(&["select-pane", "-t", pane, "-T", TITLE])
}

/// For a hook: puts our title back, in a pane that has one.
pub fn keep_title() -> String {
    format!("if -F '#{{{TITLE_OPTION}}}' {{ select-pane -T '{TITLE}' }}")
}
