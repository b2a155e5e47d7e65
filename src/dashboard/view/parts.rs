//! The small pieces that every part is drawn with. All text from outside passes through here.

use anstyle::{Color as AnyColor, Effects};
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Padding};
use unicode_width::UnicodeWidthStr;

use crate::model::style::{BOLD, BUSY, DIM};
use crate::model::text;

pub type Look = anstyle::Style;

pub const PLAIN: Look = Look::new();
pub const ACCENT: Look = BUSY.bold();

/// Text of our own, or that has been made printable.
pub fn span(text: impl Into<String>, look: Look) -> Span<'static> {
    Span::styled(text.into(), style(look))
}

/// Any text, on one line of exactly `columns` columns.
pub fn cell(text: &str, columns: usize, look: Look) -> Span<'static> {
    let line = if columns == 0 { String::new() } else { text::line(text, columns) };
    span(format!("{line}{:1$}", "", columns.saturating_sub(line.width())), look)
}

/// Any text, whole, on lines of at most `columns` columns.
pub fn wrapped(text: &str, columns: usize, look: Look) -> Vec<Line<'static>> {
    let text = text::printable(text.trim_end()).replace('\t', "    ");
    textwrap::wrap(&text, columns.max(2)).into_iter().map(|it| span(it, look).into()).collect()
}

/// The width of the widest, up to `most`.
pub fn widest(texts: impl Iterator<Item = impl AsRef<str>>, most: usize) -> usize {
    texts.map(|it| it.as_ref().width()).max().unwrap_or(0).min(most)
}

/// A box. The active one has a heavier line too, for screens with no colour.
pub fn frame(title: &str, active: Option<Look>) -> Block<'static> {
    Block::bordered()
        .border_type(if active.is_some() { BorderType::Thick } else { BorderType::Rounded })
        .border_style(style(active.unwrap_or(DIM)))
        .title(caption([span(text::line(title, 200), active.unwrap_or(BOLD))]))
        .padding(Padding::horizontal(1))
}

/// Text that stands on a border, and does not take on the border's look.
pub fn caption(spans: impl IntoIterator<Item = Span<'static>>) -> Line<'static> {
    let spans = [" ".into()].into_iter().chain(spans).chain([" ".into()]);
    Line::from_iter(spans).style(Style::reset())
}

/// Keys, each with what it does.
pub fn hints(hints: &[(&str, &str)]) -> Vec<Span<'static>> {
    let hint = |&(key, what): &(&str, &str)| {
        [span("  ", PLAIN), span(key, ACCENT), span(format!(" {what}"), PLAIN)]
    };
    hints.iter().flat_map(hint).skip(1).collect()
}

/// "950", "12.3k", "4.0M".
pub fn amount(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        1000..999_950 => format!("{:.1}k", number as f64 / 1e3),
        _ => format!("{:.1}M", number as f64 / 1e6),
    }
}

fn style(look: Look) -> Style {
    let mut style = Style::new();
    if let Some(AnyColor::Ansi(colour)) = look.get_fg_color() {
        style = style.fg(Color::Indexed(colour as u8));
    }
    for (effect, modifier) in [(Effects::BOLD, Modifier::BOLD), (Effects::DIMMED, Modifier::DIM)] {
        if look.get_effects().contains(effect) {
            style = style.add_modifier(modifier);
        }
    }
    style
}
