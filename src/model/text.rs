//! Cutting text to size, and keeping it from acting on a terminal.

use std::borrow::Cow;
use std::fmt::Display;

use jiff::Timestamp;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// `text` with every control character but newline and tab spelt out, such as `\u{1b}`.
pub fn printable(text: &str) -> Cow<'_, str> {
    let acts = |c: char| c.is_control() && c != '\n' && c != '\t';
    // Bytes are quicker to look through, and only these can start such a character.
    let may_act = |byte: u8| matches!(byte, ..b'\t' | 0x0b..b' ' | 0x7f | 0xc2);
    if !(text.bytes().any(may_act) && text.contains(acts)) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if acts(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    Cow::Owned(shown)
}

/// `text` as one printable line of at most `columns` columns.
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

/// `text` made printable and indented, so that none of its lines can pass for a heading.
pub fn indented(text: &str) -> String {
    printable(text).lines().map(|line| format!("  {line}\n")).collect()
}

/// The longest start of `text` within `bytes`.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// The end of `text` within `bytes`, marked if it is not all of it.
pub fn ending(text: &str, bytes: usize) -> String {
    let start = text.ceil_char_boundary(text.len().saturating_sub(bytes));
    format!("{}{}", if start > 0 { "…" } else { "" }, &text[start..])
}

/// The start of `text`; if that is not all of it, `rest` follows to say where the rest is.
pub fn opening<'a>(text: &'a str, bytes: usize, rest: &str) -> Cow<'a, str> {
    if text.len() <= bytes {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(format!("{}… ({rest})", head(text, bytes)))
    }
}

/// The items, separated by commas.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The first dotted number in what a program prints, such as `[3, 2, 0]` in "tmux 3.2a".
pub fn version(text: &str) -> Option<[u32; 3]> {
    text.split(|c: char| !c.is_ascii_digit() && c != '.').find_map(|word| {
        let mut parts = word.split('.').map_while(|part| part.parse().ok());
        Some([parts.next()?, parts.next()?, parts.next().unwrap_or(0)])
    })
}

/// "1 task", "2 tasks".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// How long ago `since` is: "12s", "5m", "1h05m".
pub fn age(since: Timestamp, now: Timestamp) -> String {
    match now.duration_since(since).as_secs().max(0) {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds => format!("{}h{:02}m", seconds / 3600, seconds / 60 % 60),
    }
}
