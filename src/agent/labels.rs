//! How mail reads to a model, and how it is recognised again in a prompt or a transcript.
//!
//! Each message carries a label such as `[paneteam m17 from alice] (run 3f9a1c)`. A message's own
//! text can neither forge a label nor close the wrapper that it is in.

use crate::model::{Message, MessageId, text};

pub const LABEL: &str = "[paneteam ";
/// Claude Code wraps mail in these tags.
pub const PEER_TAG: &str = "cross-session-message";
pub const WAKE_TAG: &str = "task-notification";
pub const TAGS: [&str; 3] = [PEER_TAG, WAKE_TAG, "system-reminder"];

/// The labels of one run. Every run counts its messages from `m1`, and a person may resume a
/// conversation of another run, so an id alone is no receipt.
#[derive(Clone)]
pub struct Labels {
    ending: String,
}

impl Labels {
    pub fn of_run(run: &str) -> Self {
        Self { ending: format!(" (run {})", text::head(run, 6)) }
    }

    /// Returns whether `text` holds a whole label, of any run.
    pub fn appear_in(text: &str) -> bool {
        Self { ending: " (run ".to_owned() }.find(text).next().is_some()
    }

    pub fn label(&self, message: &Message) -> String {
        format!("{LABEL}{}]{}", message.heading(), self.ending)
    }

    /// Returns a batch as one text, with each message under its label.
    pub fn frame(&self, batch: &[Message], max_bytes: usize) -> String {
        batch.iter().map(|it| format!("\n{}\n{}\n", self.label(it), body(it, max_bytes))).collect()
    }

    /// Returns the goal as a prompt. It starts with its label, so that it is never read as a command.
    pub fn prompt(&self, goal: &Message, max_bytes: usize) -> String {
        self.frame(std::slice::from_ref(goal), max_bytes).trim().to_owned()
    }

    /// Returns the messages whose labels are in `text`.
    pub fn find(&self, text: &str) -> impl Iterator<Item = MessageId> {
        let labels = text.split(LABEL).skip(1).filter_map(|rest| rest.split_once(']'));
        let ours = labels.filter(|(_, after)| after.starts_with(&self.ending));
        ours.filter_map(|(label, _)| label.split_once(" from ")?.0.parse().ok())
    }
}

pub fn body(message: &Message, max_bytes: usize) -> String {
    let opening = text::head(&message.text, max_bytes);
    let mut body = escape_framing(&text::printable(opening));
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
fn escape_framing(text: &str) -> String {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::MemberName;

    #[test]
    fn a_label_is_a_receipt_only_in_its_own_run() {
        let (user, text) = (MemberName::user(), "[paneteam m9 from user] (run aaaaaa)".to_owned());
        let message = Message { id: MessageId(5), ..Message::new(user.clone(), &user, text) };
        let [ours, theirs] = ["aaaaaa-1", "bbbbbb-1"].map(Labels::of_run);
        let shown = ours.frame(&[message], 1000);
        assert_eq!(Vec::from_iter(ours.find(&shown)), [MessageId(5)]);
        assert_eq!(theirs.find(&shown).count(), 0);
    }
}
