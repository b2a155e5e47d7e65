//! One look at every pane on the server, and at the windows that they are in.

use std::path::PathBuf;

use anyhow::Result;
use tmux_interface::{ListPanes, TmuxCommand};

use super::run::{row, rows};
use super::windows::{BY_HAND_OPTION, FRAME_OPTION, PLAN_OPTION};
use super::{MEMBER_OPTION, RUN_OPTION, SESSION_OPTION, Tmux, WINDOW_OPTION};
use crate::display::geometry::Size;
use crate::model::MemberName;

const FIELDS: [&str; 24] = [
    "pane_id",
    "window_id",
    "session_id",
    RUN_OPTION,
    MEMBER_OPTION,
    WINDOW_OPTION,
    SESSION_OPTION,
    "pane_dead",
    "pid",
    "pane_active",
    "pane_height",
    "pane_in_mode",
    "pane_tty",
    "window_active",
    "window_zoomed_flag",
    "pane-border-status",
    "window_width",
    "window_height",
    PLAN_OPTION,
    FRAME_OPTION,
    BY_HAND_OPTION,
    super::controls::DIGEST_OPTION,
    "version",
    "socket_path",
];

/// Any pane on the server.
#[derive(Debug, Clone, Default)]
pub struct Pane {
    pub id: String,
    pub window: Window,
    pub session: String,
    /// Set if it is one of this team's.
    pub member: Option<String>,
    pub in_our_session: bool,
    pub is_dead: bool,
    pub is_active: bool,
    /// In copy mode, or another that would take keys for itself.
    pub is_in_mode: bool,
    pub tty: String,
    pub lines: usize,
    /// Tells which keys its session has been given.
    pub controls: String,
    pub server: u32,
    pub version: String,
    pub socket: PathBuf,
}

#[derive(Debug, Clone, Default)]
pub struct Window {
    pub id: String,
    pub is_ours: bool,
    pub is_current: bool,
    pub is_zoomed: bool,
    pub has_borders: bool,
    pub size: Size,
    /// The layout that we last gave it.
    pub plan: String,
    /// It has been resized since, or panes have come or gone.
    pub is_shaken: bool,
    /// A person has resized or rearranged its panes since.
    pub is_by_hand: bool,
}

impl Window {
    /// Whether it has been made fit for iTerm2 to draw.
    pub fn is_native(&self) -> bool {
        self.is_ours && !self.has_borders
    }
}

impl Pane {
    /// The one pane of the team's that is no member's.
    pub fn is_dashboard(&self) -> bool {
        self.member.as_deref() == Some("")
    }

    pub fn is_of(&self, member: &MemberName) -> bool {
        self.member.as_deref() == Some(member.as_str())
    }
}

pub fn list_panes() -> TmuxCommand<'static> {
    ListPanes::new().all().format(row(&FIELDS)).build()
}

impl Tmux {
    /// Every pane on the server; none if there is no server.
    pub(super) fn panes(&self) -> Result<Vec<Pane>> {
        Ok(self.panes_in(&self.ask(vec![list_panes()])?))
    }

    /// The panes in what [`list_panes`] has printed, in the order of their windows and within those.
    pub(super) fn panes_in(&self, printed: &str) -> Vec<Pane> {
        let pane = |row: [String; FIELDS.len()]| {
            let text = |name| FIELDS.iter().position(|it| *it == name).map_or("", |at| &*row[at]);
            let (flag, number) = (|it| text(it) == "1", |it| text(it).parse().unwrap_or(0));
            let is_ours = |option| text(option) == self.run;
            Pane {
                id: text("pane_id").into(),
                window: Window {
                    id: text("window_id").into(),
                    is_ours: is_ours(WINDOW_OPTION),
                    is_current: flag("window_active"),
                    is_zoomed: flag("window_zoomed_flag"),
                    has_borders: text("pane-border-status") != "off",
                    size: Size { width: number("window_width"), height: number("window_height") },
                    plan: text(PLAN_OPTION).into(),
                    is_shaken: text(FRAME_OPTION).is_empty(),
                    is_by_hand: flag(BY_HAND_OPTION),
                },
                session: text("session_id").into(),
                member: is_ours(RUN_OPTION).then(|| text(MEMBER_OPTION).into()),
                in_our_session: is_ours(SESSION_OPTION),
                is_dead: flag("pane_dead"),
                is_active: flag("pane_active"),
                is_in_mode: flag("pane_in_mode"),
                tty: text("pane_tty").into(),
                lines: number("pane_height"),
                controls: text(super::controls::DIGEST_OPTION).into(),
                server: text("pid").parse().unwrap_or_default(),
                version: text("version").into(),
                socket: text("socket_path").into(),
            }
        };
        let mut panes: Vec<_> = rows(printed).into_iter().map(pane).collect();
        // A window that is linked into several sessions is listed once for each.
        panes.sort_by_key(|pane| !pane.in_our_session);
        let mut seen = std::collections::HashSet::new();
        panes.retain(|pane| seen.insert(pane.id.clone()));
        panes
    }
}
