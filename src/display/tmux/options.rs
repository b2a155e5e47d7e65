//! This module names the options that we set in tmux, and builds their values. It does no I/O.
//!
//! The formats are fixed, and refer to options. tmux neither runs nor expands an option's value. It
//! only draws the styles in it, so text is safe once each `#` is doubled.

use crate::display::status::{MemberBadge, TeamStatus, label};
use crate::model::{Counts, MemberName, State, TeamName, TeamSpec, text};

// These three hold the team's run id, on a pane, a window and a session that are ours.
pub const RUN_OPTION: &str = "@paneteam_run";
pub const WINDOW_OPTION: &str = "@paneteam_window";
pub const SESSION_OPTION: &str = "@paneteam_session";

pub const MEMBER_OPTION: &str = "@paneteam_member";
pub const TITLE_OPTION: &str = "@paneteam_title";
const LABEL_OPTION: &str = "@paneteam_label";
const COLOUR_OPTION: &str = "@paneteam_colour";
const SYMBOL_OPTION: &str = "@paneteam_mark";
const STATE_OPTION: &str = "@paneteam_state";
const SUMMARY_OPTION: &str = "@paneteam_news";
pub const HINTS_OPTION: &str = "@paneteam_hints";
pub const DIGEST_OPTION: &str = "@paneteam_controls";

// These three hold the id of the pane that a key goes to.
pub const NEXT_OPTION: &str = "@paneteam_next";
pub const PREVIOUS_OPTION: &str = "@paneteam_previous";
pub const ATTENTION_OPTION: &str = "@paneteam_needy";

/// A window keeps the layout that we gave it, both as we wrote it and as tmux prints it.
pub const PLAN_OPTION: &str = "@paneteam_plan";
pub const TILED_OPTION: &str = "@paneteam_tiled";
/// This holds a window's size and number of panes when we tiled it. A change of either clears it.
pub const SHAPE_OPTION: &str = "@paneteam_frame";
pub const MANUAL_OPTION: &str = "@paneteam_by_hand";
/// This holds a shell line, because tmux would expand a `#` in its path if it stood in the hook.
pub const RETILE_OPTION: &str = "@paneteam_ring";

/// The title is a format, since tmux would expand plain text. It also shows a runner's crash.
pub const TITLE: &str = "#{?pane_dead,#{@paneteam_label} ✗ crashed,#{@paneteam_title}}";
/// These colours have a middle brightness, so they can be read on light and dark backgrounds.
const MEMBER_COLOURS: [u8; 8] = [33, 166, 35, 134, 37, 168, 136, 103];
/// The status line has its own background, so that it looks the same in every theme.
const STATUS_STYLE: &str = "bg=colour236,fg=colour252";
const FAINT: &str = "#[fg=colour244]";
const GOOD: &str = "#[fg=colour35]";
const BUSY: &str = "#[fg=colour32]";
const BAD: &str = "#[fg=colour167 bold]";
const ALARM: &str = "#[fg=colour16 bg=colour214 bold]";
const PROGRESS_BAR: usize = 6;

pub type Options = Vec<(&'static str, String)>;

pub fn window_options() -> Options {
    // The format itself shows a crash, because the dead pane may have held the last runner.
    let border = format!(
        "#{{?{LABEL_OPTION},{}#{{?pane_dead,─ {BAD}✗ crashed ,#{{{STATE_OPTION}}}}},\
         #{{?pane_active,#[reverse],}} #{{pane_current_command}} }}#[default]",
        coloured(&format!(" #{{{LABEL_OPTION}}} "), "pane_active"),
    );
    let active = format!("fg=#{{?{COLOUR_OPTION},#{{{COLOUR_OPTION}}},green}}");
    vec![
        ("pane-border-status", "top".into()),
        ("pane-border-format", border),
        ("pane-border-style", "fg=colour244".into()),
        ("pane-active-border-style", active),
        ("synchronize-panes", "off".into()),
    ]
}

/// Shows `text` in the member's colour, or on that colour if the format `selected` is true.
fn coloured(text: &str, selected: &str) -> String {
    let colour = format!("#{{{COLOUR_OPTION}}}");
    format!("#{{?{selected},#[fg=colour16 bg={colour}],#[fg={colour}]}}#[bold]{text}#[default]")
}

/// [`session_options`] sets these options.
pub const SESSION_OPTIONS: [&str; 3] = ["status", "status-style", "status-format"];

/// This shows nothing, but runs the jobs in the user's status line. tmux-continuum saves by one.
const USERS_JOBS: &str = "#{?#{T:status-left}#{T:status-right},,}";

/// If the status line is too narrow, tmux scrolls the members, so the detach key stays visible.
pub fn session_options(team: &TeamName) -> Options {
    let shown = "#{&&:#{window_active},#{pane_active}}";
    let member = format!(
        "#{{?{shown},#[list=focus],}} #{{?pane_dead,{BAD}✗,#{{{SYMBOL_OPTION}}}}}#[default]{}#[list=on]",
        coloured(&format!(" #{{{MEMBER_OPTION}}} "), shown)
    );
    let members = format!("#{{P:#{{?{LABEL_OPTION},{member},}}}}");
    let other = "#{?window_active,#[list=focus reverse],} #I:#W #[list=on default]";
    let window =
        format!("#[range=window|#I]#{{?#{{P:#{{{LABEL_OPTION}}}}},{members},{other}}}#[norange]");
    let line = format!(
        "{USERS_JOBS}#[align=left bold] {} #[default]{FAINT}│#[default]\
         #[list=on align=left]#[list=left-marker]‹#[list=right-marker]›#[list=on]#{{W:{window}}}\
         #[nolist align=right default] #{{{SUMMARY_OPTION}}}\
         #{{?#{{e|>=:#{{client_width}},120}},#{{{HINTS_OPTION}}},}}{}",
        text::line(team.as_str(), 14),
        hint("#{prefix} d", "to detach"),
    );
    let values = ["on", STATUS_STYLE, &line].map(str::to_owned);
    let indexed = |name| if name == "status-format" { "status-format[0]" } else { name };
    SESSION_OPTIONS.map(indexed).into_iter().zip(values).collect()
}

pub fn hint(key: &str, action: &str) -> String {
    format!(" #[bold]{key}#[default] #[fg=colour247]{action}#[default] ")
}

pub fn identity_options(team: &TeamSpec, member: &MemberName) -> Options {
    let position = team.members.iter().position(|it| it.name == *member).unwrap_or_default();
    let colour = MEMBER_COLOURS[position % MEMBER_COLOURS.len()];
    vec![(LABEL_OPTION, label(team, member)), (COLOUR_OPTION, format!("colour{colour}"))]
}

pub fn state_options(team: &TeamSpec, badge: &MemberBadge) -> Options {
    let style = match badge.state {
        State::Waiting => ALARM,
        State::Crashed | State::Failed => BAD,
        State::Exited | State::Stopped => FAINT,
        _ if badge.paused => "#[fg=colour172]",
        State::Working => BUSY,
        State::Running | State::Idle => GOOD,
        State::Starting => FAINT,
    };
    let mut border = format!("─{style} {} #[default]", badge.state_text());
    for detail in badge.details() {
        border += &format!("─#[fg=terminal] {} #[default]", detail.replace('#', "##"));
    }
    let symbol = format!("{style}{}", badge.symbol());
    vec![(SYMBOL_OPTION, symbol), (STATE_OPTION, border), (TITLE_OPTION, badge.title(team))]
}

/// Shows who needs attention and how many tasks are done. `key` goes to the most urgent member.
pub fn summary(status: &TeamStatus, key: Option<&str>) -> (&'static str, String) {
    let mut summary = String::new();
    if let [first, others @ ..] = status.need_attention.as_slice() {
        let who = match others.len() {
            0 => format!("{} needs", text::line(first.as_str(), 14)),
            more => format!("{} +{more} need", text::line(first.as_str(), 11)),
        };
        let key = key.map(|key| format!(": {key}")).unwrap_or_default();
        summary += &format!("{ALARM} {who} you{key} #[default] ");
    }
    let Counts { total, completed, failed, .. } = status.tasks;
    if let Some(done) = (completed * PROGRESS_BAR).checked_div(total) {
        if status.need_attention.is_empty() {
            let (done, left) = ("━".repeat(done), "━".repeat(PROGRESS_BAR - done));
            summary += &format!("{GOOD}{done}#[fg=colour240]{left}#[default] ");
        }
        summary += &format!("{completed}/{total} ");
    }
    if failed > 0 {
        summary += &format!("{BAD}✗{failed}#[default] ");
    }
    (SUMMARY_OPTION, summary)
}
