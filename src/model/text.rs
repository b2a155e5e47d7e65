//! Shortens and formats text, and escapes characters that would control a terminal.

use std::borrow::Cow;
use std::fmt::Display;

use jiff::Timestamp;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Escapes every control character except newline and tab, as in `\u{1b}`.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_control = |c: char| c.is_control() && c != '\n' && c != '\t';
    // Scanning bytes is faster, and only these bytes can start a control character.
    let may_be_control = |byte: u8| matches!(byte, ..b'\t' | 0x0b..b' ' | 0x7f | 0xc2);
    if !(text.bytes().any(may_be_control) && text.contains(is_control)) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if is_control(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    Cow::Owned(shown)
}

/// Like [`printable`], and also writes out each character that has no width or changes the direction of
/// text. Those can make code read differently from how it runs.
pub fn literal(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in printable(text).chars() {
        match c {
            '\u{ad}'
            | '\u{e0000}'..='\u{e007f}'
            | '\u{61c}'
            | '\u{200b}'
            | '\u{200e}'
            | '\u{200f}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{2069}'
            | '\u{feff}' => shown.extend(c.escape_unicode()),
            _ => shown.push(c),
        }
    }
    shown
}

/// Returns `text` as one printable line of at most `columns` columns.
pub fn line(text: &str, columns: usize) -> String {
    let text = text.trim();
    let opening = head(text, columns.saturating_mul(8));
    let (mut flat, mut width) = (String::with_capacity(opening.len()), 0);
    for word in printable(opening).split_whitespace() {
        if !flat.is_empty() {
            flat.push(' ');
            width += 1;
        }
        flat.push_str(word);
        width += word.width();
        if width > columns {
            break;
        }
    }
    if width > columns || opening.len() < text.len() {
        shorten(&mut flat, columns.saturating_sub(1));
        flat.push('…');
    }
    flat
}

fn shorten(line: &mut String, columns: usize) {
    let mut used = 0;
    let overflows = |c: char| {
        used += c.width().unwrap_or(0);
        used > columns
    };
    line.truncate(line.find(overflows).unwrap_or(line.len()));
    // An emoji can be wider than its characters add up to.
    while line.width() > columns {
        line.pop();
    }
}

/// Makes `text` printable and indents it, so that none of its lines can be mistaken for a heading.
pub fn indented(text: &str) -> String {
    printable(text).lines().map(|line| format!("  {line}\n")).collect()
}

/// Returns the longest prefix of `text` that fits in `bytes`.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// Returns the last `bytes` of `text`, after an ellipsis if anything was cut.
pub fn ending(text: &str, bytes: usize) -> String {
    let start = text.ceil_char_boundary(text.len().saturating_sub(bytes));
    format!("{}{}", if start > 0 { "…" } else { "" }, &text[start..])
}

/// Returns the first `bytes` of `text`. If anything was cut, `rest` is added to say where to find
/// it.
pub fn opening<'a>(text: &'a str, bytes: usize, rest: &str) -> Cow<'a, str> {
    if text.len() <= bytes {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(format!("{}… ({rest})", head(text, bytes)))
    }
}

/// Joins the items with commas.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Returns the first dotted number in `text`, such as `[3, 2, 0]` for "tmux 3.2a".
pub fn version(text: &str) -> Option<[u32; 3]> {
    text.split(|c: char| !c.is_ascii_digit() && c != '.').find_map(|word| {
        let mut parts = word.split('.').map_while(|part| part.parse().ok());
        Some([parts.next()?, parts.next()?, parts.next().unwrap_or(0)])
    })
}

/// Returns "1 task" or "2 tasks".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Returns the time from `since` to `now`, such as "12s", "5m" or "1h05m".
pub fn age(since: Timestamp, now: Timestamp) -> String {
    match now.duration_since(since).as_secs().max(0) {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds => format!("{}h{:02}m", seconds / 3600, seconds / 60 % 60),
    }
}
