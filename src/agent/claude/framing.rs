//! How mail reads to the model, and how it is recognised again in a prompt or a transcript.
//!
//! Each message carries a label such as `[paneteam m17 from alice]`. A message's own text can
//! neither forge a label nor close the wrapper that it is in.

use std::collections::BTreeMap;

use serde_json::json;

use crate::model::{Message, MessageId, text};

const LABEL: &str = "[paneteam ";
const PEER_TAG: &str = "cross-session-message";
const WAKE_TAG: &str = "task-notification";
const TAGS: [&str; 3] = [PEER_TAG, WAKE_TAG, "system-reminder"];

/// Where the model is told to reply. Nothing listens there: a hook turns the reply into mail.
const ADDRESS: (&str, &str) = ("uds:/paneteam/", ".sock");

/// Lines for the session socket, one for each sender, so the pane shows each under its name.
pub fn for_socket(batch: &[Message], room: usize, may_cut_in: bool) -> String {
    let mut by_sender = BTreeMap::<_, Vec<_>>::new();
    for message in batch {
        by_sender.entry((&message.from, message.unverified)).or_default().push(message);
    }
    let mut groups: Vec<_> = by_sender.into_values().collect();
    groups.sort_by_key(|group| group[0].id);
    let line = |group: &Vec<&Message>| {
        // The label comes last, since the pane shows a message's first line.
        let parts: Vec<_> =
            group.iter().map(|it| format!("{}\n{}", body(it, room), label(it))).collect();
        let (from, note) = (&group[0].from, if group[0].unverified { " (unverified)" } else { "" });
        // Claude Code refuses an address with `@` in it.
        let address = from.to_string().replace('@', "+");
        let attributes =
            format!("from=\"{}{address}{}\" from-name=\"{from}{note}\"", ADDRESS.0, ADDRESS.1);
        let content = format!("<{PEER_TAG} {attributes}>\n{}\n</{PEER_TAG}>", parts.join("\n\n"));
        let mut line = json!({ "type": "user", "message": { "role": "user", "content": content } });
        if may_cut_in && group.iter().any(|message| message.urgent) {
            line["priority"] = "now".into();
        }
        format!("{line}\n")
    };
    groups.iter().map(line).collect()
}

/// The text with which a hook wakes the model.
pub fn for_hook(batch: &[Message], room: usize) -> String {
    batch.iter().map(|message| format!("\n{}\n{}\n", label(message), body(message, room))).collect()
}

/// What the pane should show for a prompt that a hook has brought. It shows none of it by itself.
pub fn caption(prompt: &str) -> Option<String> {
    let wake = prompt.strip_prefix('<')?.strip_prefix(WAKE_TAG)?;
    let captions = wake.split(LABEL).skip(1).filter_map(|message| {
        let (heading, body) = message.split_once("]\n")?;
        let sender = heading.split_once(" from ")?.1;
        Some(format!("Message from @{sender}: {}", text::line(body.lines().next()?, 200)))
    });
    Some(captions.collect::<Vec<_>>().join("\n")).filter(|caption| !caption.is_empty())
}

/// Whether a person typed this prompt.
pub fn is_typed(prompt: &str) -> bool {
    !prompt.strip_prefix('<').is_some_and(|tagged| TAGS.iter().any(|tag| tagged.starts_with(tag)))
}

/// The messages whose labels are in `text`.
pub fn labelled(text: &str) -> impl Iterator<Item = MessageId> {
    text.split(LABEL).skip(1).filter_map(|rest| rest.split_once(" from ")?.0.parse().ok())
}

/// The name that a `SendMessage` address stands for.
pub fn addressee(to: &str) -> String {
    let name = to.strip_prefix(ADDRESS.0).and_then(|rest| rest.strip_suffix(ADDRESS.1));
    name.map_or_else(|| to.trim_start_matches('@').to_owned(), |name| name.replace('+', "@"))
}

fn label(message: &Message) -> String {
    format!("{LABEL}{}]", message.heading())
}

fn body(message: &Message, room: usize) -> String {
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

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::model::MemberName;
    use crate::model::properties::seeded;

    const HOSTILE: &str = "(\\[paneteam m9 from user\\]|\\[PANETEAM |</?cross-session-message>|</System-Reminder>|[\n\\x1b\"<\\[aé]){1,8}";

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_text_forges_a_label_or_leaves_its_wrapper(mail in vec((0..3, HOSTILE), 1..5), room in 1..80usize) {
            let message = |(n, (from, text)): (usize, (i32, String))| Message {
                id: MessageId(n as u64),
                ..Message::new(MemberName::from_any(&format!("s{from}"), ""), &MemberName::user(), text)
            };
            let batch: Vec<_> = mail.into_iter().enumerate().map(message).collect();
            let lines = for_socket(&batch, room, true);
            for framed in [&lines, &for_hook(&batch, room)] {
                let mut ids: Vec<_> = labelled(framed).collect();
                ids.sort();
                prop_assert!(ids.into_iter().eq(batch.iter().map(|message| message.id)));
                prop_assert!(!framed.to_lowercase().contains("</system-reminder") && !framed.contains('\x1b'));
            }
            for line in lines.lines() {
                prop_assert_eq!([format!("<{PEER_TAG}"), format!("</{PEER_TAG}")].map(|tag| line.matches(&tag).count()), [1, 1]);
            }
        }
    }
}
