//! How mail reads to a model, and how it is recognised again in a prompt or a transcript.
//!
//! Each message carries a label such as `[paneteam m17 from alice]`. A message's own text can
//! neither forge a label nor close the wrapper that it is in.

use crate::model::{Message, MessageId, text};

pub const LABEL: &str = "[paneteam ";
/// Claude Code's wrappers.
pub const PEER_TAG: &str = "cross-session-message";
pub const WAKE_TAG: &str = "task-notification";
pub const TAGS: [&str; 3] = [PEER_TAG, WAKE_TAG, "system-reminder"];

/// A batch as one text, each message under its label.
pub fn frame(batch: &[Message], room: usize) -> String {
    batch.iter().map(|message| format!("\n{}\n{}\n", label(message), body(message, room))).collect()
}

/// The messages whose labels are in `text`.
pub fn labelled(text: &str) -> impl Iterator<Item = MessageId> {
    text.split(LABEL).skip(1).filter_map(|rest| rest.split_once(" from ")?.0.parse().ok())
}

pub fn label(message: &Message) -> String {
    format!("{LABEL}{}]", message.heading())
}

pub fn body(message: &Message, room: usize) -> String {
    let opening = text::head(&message.text, room);
    let mut body = disarm(&text::printable(opening));
    if opening.len() < message.text.len() {
        body += &format!(
            "… (for the rest, call read_inbox with id \"{}\" and offset {})",
            message.id,
            opening.len()
        );
    }
    body
}

/// Puts a backslash into whatever could be read as our framing or Claude Code's.
fn disarm(text: &str) -> String {
    let starts = |text: &str, word: &str| {
        text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    let mut safe = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        safe.push(c);
        let rest = &text[at + c.len_utf8()..];
        let is_tag =
            c == '<' && TAGS.iter().any(|tag| starts(rest.strip_prefix('/').unwrap_or(rest), tag));
        if is_tag || (c == '[' && starts(rest, LABEL[1..].trim_end())) {
            safe.push('\\');
        }
    }
    safe
}
