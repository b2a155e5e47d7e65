//! Columns of text that line up, and fit the terminal.

use std::io::IsTerminal;

use clap::builder::styling::Style;
use unicode_width::UnicodeWidthStr;

use super::output::DIM;
use crate::model::text;
use crate::os::terminal;

const GAP: usize = 2;
/// The last column takes the room that is left, but no less than this.
const NARROWEST_LAST: usize = 20;
const WIDEST: usize = 1000;

pub type Cell = (String, Style);

pub fn plain(text: impl ToString) -> Cell {
    (text.to_string(), Style::new())
}

pub fn or_dash(text: Option<impl ToString>) -> Cell {
    text.map_or(("-".to_owned(), DIM), plain)
}

/// How many columns a line may take.
pub fn width() -> usize {
    let size = terminal::size().filter(|_| std::io::stdout().is_terminal());
    size.map_or(WIDEST, |(columns, _)| columns.into())
}

/// Every cell is shown as one printable line, whatever it holds.
pub fn table<const N: usize>(
    headings: [&str; N],
    rows: impl IntoIterator<Item = [Cell; N]>,
) -> String {
    let rows = [headings.map(|heading| (heading.to_owned(), DIM))].into_iter().chain(rows);
    let rows: Vec<_> =
        rows.map(|row| row.map(|(cell, style)| (text::line(&cell, WIDEST), style))).collect();
    let widths: Vec<_> = (0..N - 1)
        .map(|column| rows.iter().map(|row| row[column].0.width() + GAP).max().unwrap_or(0))
        .collect();
    let room = width().saturating_sub(widths.iter().sum()).max(NARROWEST_LAST);
    let mut table = String::new();
    for row in &rows {
        for ((cell, style), width) in row.iter().zip(&widths) {
            table += &format!("{style}{cell}{style:#}{:1$}", "", width - cell.width());
        }
        let (last, style) = &row[N - 1];
        if !last.is_empty() {
            table += &format!("{style}{}{style:#}", text::line(last, room));
        }
        table.truncate(table.trim_end_matches(' ').len());
        table.push('\n');
    }
    table
}
