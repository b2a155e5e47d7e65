//! Drawing: where each part goes. The same inputs always make the same frame.

mod bars;
mod detail;
mod lists;
mod overlay;
mod parts;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Color;
use ratatui::widgets::Paragraph;

use super::app::App;
use super::selection::Panel;
use crate::model::text;
use crate::team::Scene;

/// From this many columns on, the detail stands beside the lists.
const WIDE: u16 = 130;
const SMALLEST: (u16, u16) = (40, 16);
/// The rows that a box's borders take.
const FRAME: u16 = 2;

pub struct Surroundings {
    pub now: Timestamp,
    pub zone: TimeZone,
    pub colours: bool,
}

/// All that a frame is made from.
#[derive(Clone, Copy)]
struct View<'a> {
    app: &'a App,
    scene: &'a Scene,
    around: &'a Surroundings,
}

/// Whether a frame drawn at `then` shows a time that is wrong `now`.
pub fn has_aged(scene: &Scene, then: Timestamp, now: Timestamp) -> bool {
    let members = scene.overview.members.iter().filter_map(|it| it.since);
    let mut times = members.chain(scene.prompts().map(|(_, prompt)| prompt.since));
    times.any(|since| text::age(since, then) != text::age(since, now))
}

/// Returns how far the detail can be scrolled.
pub fn draw(frame: &mut Frame<'_>, app: &App, scene: &Scene, around: &Surroundings) -> usize {
    let (view, area) = (View { app, scene, around }, frame.area());
    if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        let (columns, rows) = SMALLEST;
        frame.render_widget(Paragraph::new(format!("Needs {columns}x{rows}.\nq quits.")), area);
        return 0;
    }
    let footer = view.footer(area.width);
    let [top, body, bottom] =
        Layout::vertical([Length(1), Fill(1), Length(footer.len() as u16)]).areas(area);
    view.header(frame, top);
    frame.render_widget(Paragraph::new(footer), bottom);
    let (lists, detail) = view.arrange(body);
    Panel::ALL.into_iter().zip(lists).for_each(|(panel, area)| view.list(frame, panel, area));
    let furthest = view.detail(frame, detail);
    view.overlay(frame, body);
    if !around.colours {
        for cell in &mut frame.buffer_mut().content {
            cell.set_fg(Color::Reset).set_bg(Color::Reset);
        }
    }
    furthest
}

impl View<'_> {
    /// The places of the lists, in the order of [`Panel::ALL`], and of the detail.
    fn arrange(self, body: Rect) -> ([Rect; 4], Rect) {
        let fitted = |panel: Panel, most: u16| match panel.len(self.scene) {
            0 => Length(0),
            rows => Length(most.max(1).min(rows as u16) + FRAME),
        };
        let (members, prompts) =
            (fitted(Panel::Members, body.height / 3), fitted(Panel::Prompts, body.height / 7));
        if body.width >= WIDE {
            let lists = Length((body.width / 5 * 2).max(WIDE / 2));
            let [lists, detail] = Layout::horizontal([lists, Fill(1)]).areas(body);
            return (Layout::vertical([members, prompts, Fill(1), Fill(1)]).areas(lists), detail);
        }
        // A tool call has to be read whole, so it gets the room of the tasks and the mail.
        let work = if self.app.panel == Panel::Prompts { Length(0) } else { Fill(4) };
        let [members, prompts, work, detail] =
            Layout::vertical([members, prompts, work, Fill(5)]).areas(body);
        let [tasks, mail] = Layout::horizontal([Fill(1), Fill(1)]).areas(work);
        ([members, prompts, tasks, mail], detail)
    }
}
