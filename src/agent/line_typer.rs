//! Tells a program that it has mail by typing into its pane, where there is no other route.
//!
//! Only a fixed line is typed, only at an empty prompt, and never while the user is typing. Enter
//! follows only if the screen then shows that line at the prompt, with nothing new after it.

use std::time::{Duration, Instant};

use regex_lite::Regex;

use super::{Host, View};

/// Reading the pane takes about this long.
const READ_TIME: Duration = Duration::from_millis(20);
/// No event says when a pane is ready, so we poll it with a growing pause.
const FIRST_PAUSE: Duration = Duration::from_millis(15);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

const NOT_READY: &str = "its screen does not end with an empty prompt";
const NOT_SHOWN: &str = "the line that tells of it was typed, and is not shown at its prompt";

pub struct LineTyper {
    ready: Regex,
    line: &'static str,
    /// The wait between the line appearing and Enter. A program would treat an earlier Enter as
    /// part of a paste.
    before_enter: Duration,
    typed: Option<Typed>,
    /// The screen from the line on, as it was before the last Enter, and whether that has had no effect.
    entered: Option<(String, bool)>,
    /// Why the line could not be entered at the last look.
    blocker: Option<&'static str>,
    pub due: Option<Instant>,
    pause: Duration,
}

struct Typed {
    at: Instant,
    /// The screen and its prompt as they were before.
    screen: String,
    prompt: String,
    shown: Option<Instant>,
}

impl LineTyper {
    pub fn new(ready: Regex, line: &'static str, before_enter: Duration) -> Self {
        Self {
            ready,
            line,
            before_enter,
            typed: None,
            entered: None,
            blocker: None,
            due: None,
            pause: FIRST_PAUSE,
        }
    }

    /// Takes the next step, if one is due. Returns whether the line has now been entered.
    pub fn advance(&mut self, host: &dyn Host) -> bool {
        if self.due.is_some_and(|due| due > Instant::now()) {
            return false;
        }
        match host
            .view_pane()
            .ok_or("its pane cannot be read")
            .and_then(|view| self.step(&view, host))
        {
            Ok(None) => {
                self.reset();
                return true;
            }
            Ok(Some(wait)) => {
                self.blocker = None;
                self.due = Some(Instant::now() + wait);
                self.pause = FIRST_PAUSE;
            }
            Err(blocker) => {
                self.blocker = Some(blocker);
                self.due = Some(Instant::now() + self.pause);
                self.pause = LONGEST_PAUSE.min(self.pause * 2);
            }
        }
        false
    }

    /// Returns why mail waits, once the wait is longer than a redraw would take.
    pub fn reason(&self) -> Option<String> {
        let blocker = self.blocker.filter(|_| self.pause > LONGEST_PAUSE / 4)?;
        Some(format!("mail waits: {blocker}"))
    }

    /// Returns whether the line is in the pane and not yet entered.
    pub fn is_halfway(&self) -> bool {
        self.typed.is_some()
    }

    /// Notes that the last line has had no effect. A busy program may have taken Enter for a line
    /// break, so it is pressed again if the line is still all that the input holds.
    pub fn note_miss(&mut self) {
        self.entered.iter_mut().for_each(|(_, is_missed)| *is_missed = true);
    }

    /// Resets the typer, for when there is no mail to announce.
    pub fn reset(&mut self) {
        (self.typed, self.blocker, self.due, self.pause) = (None, None, None, FIRST_PAUSE);
    }

    /// Returns the empty prompt that `screen` ends with, if it does.
    pub fn prompt(&self, screen: &str) -> Option<String> {
        // A terminal cannot tell a space after the prompt from none.
        let rows: Vec<_> = screen.trim_end().lines().map(str::trim_end).collect();
        [rows.join("\n"), rows.join(" \n") + " "]
            .iter()
            .find_map(|it| Some(self.ready.find(it)?.as_str().to_owned()))
    }

    /// Returns the wait until the next step, or `None` once the line is entered.
    fn step(&mut self, view: &View, host: &dyn Host) -> Result<Option<Duration>, &'static str> {
        if view.is_typed_in {
            // The user is typing, so we must not press Enter on this line.
            (self.typed, self.entered) = (None, None);
            return Err("a person is typing there");
        }
        if view.is_scrolled {
            return Err("a person has scrolled back there");
        }
        if let Some((before, is_missed @ true)) = &mut self.entered {
            *is_missed = false;
            if from_line_on(&view.screen, self.line).as_ref() == Some(before) && host.press_enter()
            {
                return Ok(None);
            }
        }
        match &mut self.typed {
            Some(typed)
                if view.screen != typed.screen
                    && ends_with_line(&view.screen, self.line, &typed.prompt) =>
            {
                let Some(shown) = typed.shown else {
                    typed.shown = Some(Instant::now());
                    // The next read of the pane takes up the rest of the wait.
                    return Ok(Some(self.before_enter.saturating_sub(READ_TIME)));
                };
                std::thread::sleep(self.before_enter.saturating_sub(shown.elapsed()));
                self.entered = from_line_on(&view.screen, self.line).map(|shown| (shown, false));
                if host.press_enter() { Ok(None) } else { Err(NOT_READY) }
            }
            // A slow program has yet to show it, and must not get it twice.
            Some(typed)
                if typed.at.elapsed() < 5 * LONGEST_PAUSE
                    || is_unchanged(&typed.screen, &view.screen) =>
            {
                Err(NOT_SHOWN)
            }
            _ => {
                self.typed = None;
                let prompt = self.prompt(&view.screen).ok_or(NOT_READY)?;
                if !host.type_line(self.line) {
                    return Err(NOT_READY);
                }
                let screen = view.screen.clone();
                self.typed = Some(Typed { at: Instant::now(), screen, prompt, shown: None });
                Ok(Some(FIRST_PAUSE))
            }
        }
    }
}

/// Returns the text from the start of the last row that holds `line`, without spaces and frames.
fn from_line_on(screen: &str, line: &str) -> Option<String> {
    let row = screen[..screen.rfind(line)?].rfind('\n').unwrap_or(0);
    Some(
        screen[row..].chars().filter(|c| c.is_alphanumeric() || c.is_ascii_punctuation()).collect(),
    )
}

/// Ignores digits, so that a ticking clock does not count as a change.
fn is_unchanged(before: &str, now: &str) -> bool {
    let counts = |c: &char| !c.is_ascii_digit();
    before.chars().filter(counts).eq(now.chars().filter(counts))
}

/// Returns whether `line` is the last thing on `screen`, but for rows that were part of `prompt`.
/// Only letters count, so that neither wrapping, a frame nor a clock makes a difference.
fn ends_with_line(screen: &str, line: &str, prompt: &str) -> bool {
    let letters = |text: &str| String::from_iter(text.chars().filter(|c| c.is_alphabetic()));
    // A line above the prompt's rows was typed earlier, and does not count.
    let height = prompt.trim().lines().count();
    let (line, prompt, mut rest) = (letters(line), letters(prompt), letters(screen));
    for row in screen.trim_end().lines().rev().take(height.max(1)).map(letters) {
        if !row.is_empty() && rest.ends_with(&line) {
            return true;
        }
        if !prompt.contains(&row) {
            break;
        }
        rest.truncate(rest.len() - row.len());
    }
    false
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::properties::seeded;

    const LINE: &str = "You have mail";

    #[test]
    fn a_line_break_after_the_line_is_no_change_and_a_draft_is() {
        let shown = |input: &str| from_line_on(&format!("earlier\n│ > {input} │\nfooter"), LINE);
        assert_eq!(shown(LINE), shown("You have mail │\n│"));
        for draft in ["You have mail │\n│ 42", "y You have mail", "You have mail?"] {
            assert_ne!(shown(LINE), shown(draft));
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn only_a_prompt_that_is_empty_and_last_is_ready(history in "([a-z> ]{0,9}\n){0,4}", more in "\n?[a-z?]{1,9}") {
            let line_typer = LineTyper::new(crate::model::MemberSpec::ready_pattern("^> $").unwrap(), LINE, Duration::ZERO);
            let is_ready = |end: &str| line_typer.prompt(&format!("{history}> {end}\n\n")).is_some();
            prop_assert!(is_ready("") && !is_ready(&more));
        }

        #[test]
        fn enter_needs_the_line_with_nothing_new_after_it(width in 4..30usize, more in "\n?[x-z]{1,9}") {
            let typed: Vec<_> = format!("> {LINE}").chars().collect();
            let rows: Vec<String> = typed.chunks(width).map(String::from_iter).collect();
            let is_safe = |end: &str| ends_with_line(&format!("old\n{}{end}\nmodel 12:01\n", rows.join("│\n│")), LINE, "> \nmodel 12:00");
            prop_assert!(is_safe("") && !is_safe(&more));
        }

        #[test]
        fn an_earlier_line_does_not_pass_for_the_new_one(below in "(\n[>?0-9]{1,3}){1,3}") {
            let screen = format!("> {LINE}{below}\n\n");
            prop_assert!(!ends_with_line(&screen, LINE, "> "));
        }
    }
}
