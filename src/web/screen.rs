//! Streams a member's screen as lines of coloured text, for as long as a page shows it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ansi_to_tui::IntoText;
use axum::extract::{Path, State};
use axum::response::IntoResponse;
use axum::response::sse::Event;
use futures_util::stream;
use ratatui::style::{Color, Modifier};
use ratatui::text::Span;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::context::Context;
use super::error::with_team;
use super::events;
use crate::model::{self, CaptureTimer, MemberName, Refusal, TeamName};

const MODIFIERS: [(&str, Modifier); 5] = [
    ("bold", Modifier::BOLD),
    ("dim", Modifier::DIM),
    ("italic", Modifier::ITALIC),
    ("underline", Modifier::UNDERLINED),
    ("reverse", Modifier::REVERSED),
];

/// The terminal's first sixteen colours, in the order of their numbers.
const NAMED_COLOURS: [Color; 16] = {
    use Color::*;
    [
        Black,
        Red,
        Green,
        Yellow,
        Blue,
        Magenta,
        Cyan,
        Gray,
        DarkGray,
        LightRed,
        LightGreen,
        LightYellow,
        LightBlue,
        LightMagenta,
        LightCyan,
        White,
    ]
};

struct Viewer {
    team: TeamName,
    member: MemberName,
    states: watch::Receiver<Arc<Value>>,
    timer: CaptureTimer,
    sent: Option<Value>,
}

pub async fn stream(
    State(shared): Context,
    Path((team, member)): Path<(TeamName, MemberName)>,
) -> impl IntoResponse {
    let states = shared.live.subscribe();
    let viewer = Viewer { team, member, states, timer: CaptureTimer::default(), sent: None };
    events::respond_with(stream::unfold(viewer, async |mut viewer| {
        let lines = viewer.next_screen().await;
        Some((Event::default().event("screen").data(json!({ "lines": lines }).to_string()), viewer))
    }))
}

impl Viewer {
    /// Waits until the screen differs from the one that was sent last.
    async fn next_screen(&mut self) -> Value {
        loop {
            let state = self.member_state();
            let pause = self.timer.wait(&self.member, state, Instant::now());
            if pause != Some(Duration::ZERO) {
                let changed =
                    tokio::time::timeout(pause.unwrap_or(Duration::MAX), self.states.changed());
                if changed.await.is_ok() {
                    self.timer.note_change();
                }
                continue;
            }
            let screen = self.capture().await;
            let is_new = self.sent.replace(screen.clone()).as_ref() != Some(&screen);
            self.timer.captured(is_new, Instant::now());
            if is_new {
                return screen;
            }
        }
    }

    fn member_state(&mut self) -> model::State {
        let all = self.states.borrow_and_update();
        let mut members =
            all["teams"][self.team.as_str()]["members"].as_array().into_iter().flatten();
        let member = members.find(|it| it["name"] == self.member.as_str());
        member.and_then(|it| serde_json::from_value(it["state"].clone()).ok()).unwrap_or_default()
    }

    /// Returns null if the member has no pane.
    async fn capture(&self) -> Value {
        let member = self.member.clone();
        let captured = with_team(self.team.clone(), move |team| {
            match team.panes().peek(member.as_str(), true) {
                Err(error) if error.is::<Refusal>() => Ok(Value::Null),
                screen => Ok(lines(&screen?.1)),
            }
        });
        captured.await.map_or_default(|json| json.0)
    }
}

fn lines(screen: &str) -> Value {
    let text = screen.trim_end().into_text().unwrap_or_default();
    text.iter().map(|line| Value::from_iter(line.iter().map(span))).collect()
}

fn span(Span { content, style }: &Span<'_>) -> Value {
    let colours = [("fg", style.fg), ("bg", style.bg)].into_iter();
    let colours = colours.filter_map(|(name, it)| Some((name, colour(it?)?)));
    let modifiers = MODIFIERS.into_iter().filter(|(_, it)| style.add_modifier.contains(*it));
    let fields = colours.chain(modifiers.map(|(name, _)| (name, json!(true))));
    fields.chain([("text", json!(model::text::literal(content)))]).collect()
}

/// Returns `None` for the terminal's default colour.
fn colour(colour: Color) -> Option<Value> {
    match colour {
        Color::Indexed(number) => Some(json!(number)),
        Color::Rgb(red, green, blue) => Some(json!(format!("#{red:02x}{green:02x}{blue:02x}"))),
        named => NAMED_COLOURS.iter().position(|it| *it == named).map(Value::from),
    }
}

#[test]
fn colours_become_fields_and_no_escape_code_is_left() {
    let screen = "\x1b[1;91ma\x1b[0m<b>\n\x1b[48;2;1;2;255m\x1b[38;5;200mc\n\n";
    let expected = json!([
        [{ "text": "a", "fg": 9, "bold": true }, { "text": "<b>" }],
        [{ "text": "c", "fg": 200, "bg": "#0102ff" }],
    ]);
    assert_eq!(lines(screen), expected);
}
