//! Recognises what Claude Code shows and sends only to a user with a subscription. This does no I/O.

use crate::agent::Activity;
use crate::model::{Need, text};

/// Claude Code's own prompts after a usage limit start like this: at the reset, and if usage is
/// available earlier. They have no tag, and pass `UserPromptSubmit` as a typed prompt does.
const CONTINUATIONS: [&str; 2] =
    ["Your claude.ai usage limit has reset.", "Your claude.ai usage is available again"];
/// These are rows of the menu that opens at a limit which Claude Code does not wait out by itself.
const LIMIT_MENU: [&str; 2] = ["Stop and wait for limit to reset", "Wait here, then continue"];
/// These are parts of the two dialogs that can open when a long conversation is resumed.
const RESUME_DIALOG: [&str; 2] = ["Resume this conversation?", "Resume from summary"];
/// A dialog is within this many rows of the end of the screen. Rows above it are the conversation.
const DIALOG_ROWS: usize = 20;

pub fn is_continuation(prompt: &str) -> bool {
    CONTINUATIONS.iter().any(|start| prompt.starts_with(start))
}

/// Returns whether this error is the five-hour limit, after which Claude Code goes on by itself.
pub fn waits_out(error: &str) -> bool {
    ["hit your 5-hour limit", "hit your session limit"].iter().any(|words| error.contains(words))
}

/// Returns the rows in which a dialog can be as one line, since a narrow pane wraps them.
pub fn dialog_text(screen: &str) -> String {
    let rows = Vec::from_iter(screen.trim_end().lines());
    let words =
        rows[rows.len().saturating_sub(DIALOG_ROWS)..].iter().flat_map(|it| it.split_whitespace());
    Vec::from_iter(words).join(" ")
}

/// Names the dialog that is open on `screen`, if it is a subscription's. `error` has ended the
/// last turn.
pub fn dialog(screen: &str, error: Option<&str>) -> Option<Activity> {
    let shown = dialog_text(screen);
    let shows = |signs: &[&str]| signs.iter().any(|sign| shown.contains(sign));
    if shows(&LIMIT_MENU) {
        let cause = error.map_or_default(|error| format!(" ({})", text::line(error, 160)));
        let reason = format!("Claude Code shows its usage limit menu{cause}; choose in its pane");
        return Some(Activity::waiting(Need::Limit, reason));
    }
    let reason = "Claude Code asks how to resume a large conversation; choose in its pane";
    shows(&RESUME_DIALOG).then(|| Activity::waiting(Need::Dialog, reason))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dialog_is_named_in_a_narrow_pane_and_not_from_the_conversation_above_it() {
        let reason = |screen: &str| dialog(screen, Some("weekly")).and_then(|it| it.reason);
        let menu = reason("❯ 1. Stop and wait for\n     limit to reset\n  2. Upgrade").unwrap();
        assert!(menu.contains("usage limit menu (weekly)"), "{menu}");
        for screen in ["Resume this conversation?\n❯ 1. Resume", "❯ 1. Resume from summary"] {
            assert!(reason(screen).unwrap().contains("resume a large conversation"));
        }
        let quoted = format!("Resume from summary\n{}", "Select a model\n".repeat(DIALOG_ROWS));
        assert_eq!(reason(&quoted), None);
    }
}
