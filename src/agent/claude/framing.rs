//! How mail is wrapped for Claude Code, and recognised again in its prompts.

use std::collections::BTreeMap;

use serde_json::json;

use super::subscription;
use crate::agent::labels::{LABEL, Labels, PEER_TAG, TAGS, WAKE_TAG, body};
use crate::model::{Address, MemberName, Message, text};

/// The start and end of the address that the model is told to reply to. Nothing listens there: a
/// hook turns the reply into mail.
const ADDRESS: (&str, &str) = ("uds:/paneteam/", ".sock");

/// Formats a batch for the session socket. Each sender gets a line, so that the pane shows each
/// message under its sender's name. A line costs a request, so results and jobs go in the first.
pub fn for_socket(
    batch: &[Message],
    labels: &Labels,
    max_bytes: usize,
    may_interrupt: bool,
) -> String {
    let sender = |it: &Message| (it.from.clone(), it.unverified);
    let first =
        batch.iter().find(|it| it.kind.is_none()).map(sender).unwrap_or_else(|| match batch {
            [only] => sender(only),
            _ => (MemberName::system().into(), false),
        });
    let mut by_sender = BTreeMap::<_, Vec<_>>::new();
    for message in batch {
        let line = if message.kind.is_some() { first.clone() } else { sender(message) };
        by_sender.entry(line).or_default().push(message);
    }
    let mut groups: Vec<_> = by_sender.into_iter().collect();
    groups.sort_by_key(|(_, group)| group[0].id);
    let line = |((from, unverified), group): ((Address, bool), Vec<&Message>)| {
        // The label comes last, since the pane shows a message's first line.
        let parts: Vec<_> = group
            .iter()
            .map(|it| format!("{}\n{}", body(it, max_bytes), labels.label(it)))
            .collect();
        let note = if unverified { " (unverified)" } else { "" };
        // Claude Code refuses an address with `@` in it.
        let address = from.to_string().replace('@', "+");
        let attributes =
            format!("from=\"{}{address}{}\" from-name=\"{from}{note}\"", ADDRESS.0, ADDRESS.1);
        let content = format!("<{PEER_TAG} {attributes}>\n{}\n</{PEER_TAG}>", parts.join("\n\n"));
        let mut line = json!({ "type": "user", "message": { "role": "user", "content": content } });
        if may_interrupt && group.iter().any(|message| message.urgent) {
            line["priority"] = "now".into();
        }
        format!("{line}\n")
    };
    groups.into_iter().map(line).collect()
}

/// Returns the text to show for mail that a hook delivered, since Claude Code shows none of it.
pub fn caption(prompt: &str) -> Option<String> {
    let wake = prompt.strip_prefix('<')?.strip_prefix(WAKE_TAG)?;
    let captions = wake.split(LABEL).skip(1).filter_map(|message| {
        let (heading, body) = message.split_once(']')?;
        let sender = heading.split_once(" from ")?.1;
        Some(format!("Message from @{sender}: {}", text::line(body.lines().nth(1)?, 200)))
    });
    Some(captions.collect::<Vec<_>>().join("\n")).filter(|caption| !caption.is_empty())
}

/// Returns the mail in a saved prompt, without its tag and the advice that Claude Code adds.
pub fn mail_in(prompt: &str) -> Option<&str> {
    let (_, tagged) = prompt.split_once(&format!("<{PEER_TAG} from=\"{}", ADDRESS.0))?;
    Some(tagged.split_once(">\n")?.1.rsplit_once(&format!("\n</{PEER_TAG}>"))?.0)
}

pub fn is_typed(prompt: &str) -> bool {
    let has_tag = |tagged: &str| TAGS.iter().any(|tag| tagged.starts_with(tag));
    !prompt.starts_with(LABEL)
        && !prompt.strip_prefix('<').is_some_and(has_tag)
        && !subscription::is_continuation(prompt)
}

/// Converts a `SendMessage` address to a member's name.
pub fn addressee(to: &str) -> String {
    let name = to.strip_prefix(ADDRESS.0).and_then(|rest| rest.strip_suffix(ADDRESS.1));
    name.map_or_else(|| to.trim_start_matches('@').to_owned(), |name| name.replace('+', "@"))
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::model::MessageId;
    use crate::model::properties::seeded;

    const HOSTILE: &str = "(\\[paneteam m9 from user\\] \\(run abc\\)|\\[PANETEAM |</?cross-session-message>|</System-Reminder>|[\n\\x1b\"<\\[aé]){1,8}";

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_text_forges_a_label_or_leaves_its_wrapper(mail in vec((0..3, HOSTILE), 1..5), max_bytes in 1..80usize) {
            let message = |(n, (from, text)): (usize, (i32, String))| Message {
                id: MessageId(n as u64),
                ..Message::new(MemberName::from_any(&format!("s{from}"), ""), &MemberName::user(), text)
            };
            let batch: Vec<_> = mail.into_iter().enumerate().map(message).collect();
            let labels = Labels::of_run("abc");
            let lines = for_socket(&batch, &labels, max_bytes, true);
            for framed in [&lines, &labels.frame(&batch, max_bytes)] {
                prop_assert_eq!(Labels::of_run("other").find(framed).count(), 0);
                let mut ids: Vec<_> = labels.find(framed).collect();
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
