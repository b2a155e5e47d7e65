//! A member's pane in the dashboard: when to capture it again, and making the capture safe to show.

use std::time::{Duration, Instant};

use ansi_to_tui::IntoText;
use ratatui::style::Modifier;
use ratatui::text::Line;

use crate::model::{MemberName, State, text};

const SHORTEST: Duration = Duration::from_millis(250);
/// An agent is still drawing for a moment after it has come to rest.
const SETTLED: Duration = Duration::from_secs(2);
/// For a program that reports nothing, and has printed nothing for a while.
const LONGEST: Duration = Duration::from_secs(30);

/// A capture starts tmux, so the pause between two doubles while the screen stays the same, and a
/// member at rest is left alone.
#[derive(Default)]
pub struct Pace {
    member: Option<MemberName>,
    last: Option<Instant>,
    pause: Duration,
    is_capturing: bool,
}

impl Pace {
    /// How long until `member`'s pane is due, or `None` if only a change will make it so.
    pub fn wait(&mut self, member: &MemberName, state: State, now: Instant) -> Option<Duration> {
        if self.is_capturing {
            return None;
        }
        if self.member.as_ref() != Some(member) {
            *self = Self { member: Some(member.clone()), ..Self::default() };
        }
        let Some(last) = self.last else { return Some(Duration::ZERO) };
        let pause = match state {
            State::Working | State::Starting => self.pause.min(2 * SHORTEST),
            State::Running => self.pause,
            _ if self.pause < SETTLED => self.pause,
            _ => return None,
        };
        Some((last + pause).saturating_duration_since(now))
    }

    pub fn begin(&mut self) {
        self.is_capturing = true;
    }

    pub fn captured(&mut self, is_new: bool, now: Instant) {
        let pause = if is_new { SHORTEST } else { (2 * self.pause).clamp(SHORTEST, LONGEST) };
        (self.last, self.pause, self.is_capturing) = (Some(now), pause, false);
    }

    /// Something has happened in the team.
    pub fn stir(&mut self) {
        self.pause = Duration::from_millis(100);
    }
}

/// The screen with its colours and no other escape code. Runs of empty lines become one.
pub fn lines(screen: &str) -> Vec<Line<'static>> {
    let mut lines = screen.into_text().unwrap_or_default().lines;
    for span in lines.iter_mut().flat_map(|line| &mut line.spans) {
        span.content = text::printable(&span.content).replace('\t', "    ").into();
        span.style = span.style.remove_modifier(Modifier::SLOW_BLINK | Modifier::RAPID_BLINK);
    }
    let is_blank = |line: &Line<'_>| line.spans.iter().all(|span| span.content.trim().is_empty());
    lines.dedup_by(|line, before| is_blank(line) && is_blank(before));
    lines.pop_if(|line| is_blank(line));
    lines
}
