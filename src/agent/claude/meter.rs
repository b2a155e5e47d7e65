//! Turns Claude Code's running totals into money that counts once.
//!
//! Each conversation has a total of its own. It starts at zero after `/clear` and `/branch`. After a
//! resume it starts at the transcript's last `cost-state` line, and in a fork at the original's. That
//! line is written only on leaving a conversation, so a crash sets the total back. The status line
//! gives the total about 300 ms after a response.

use std::path::Path;

use serde::Deserialize;

use super::status_line::Reading;
use super::transcript::{self, Transcript};
use crate::agent::event::AgentEvent;
use crate::agent::json_lines::lines;
use crate::agent::labels::Labels;
use crate::model::{Dollars, Spending};

#[derive(Default)]
pub struct Meter {
    /// The conversation that the program is started on a copy of.
    original: Option<String>,
    current: Option<Total>,
    /// The conversation before this one, whose last lines may be written after it has been left.
    left: Option<(Total, Transcript)>,
    /// The tokens that the current transcript had at the last report of money.
    priced_tokens: u64,
}

/// How much of a conversation's total is accounted for.
struct Total {
    conversation: String,
    counted: Dollars,
    /// Whether the status line has given the total, which until then is only expected.
    is_confirmed: bool,
    /// The transcript's last `cost-state` when it was last looked at.
    saved: Option<Dollars>,
}

/// What a transcript holds when its conversation is entered.
#[derive(Default)]
pub struct Past {
    pub has_responses: bool,
    cost: Option<Dollars>,
}

#[derive(Default, Deserialize)]
struct Line {
    r#type: String,
    #[serde(rename = "totalCostUSD")]
    cost: Option<Dollars>,
}

impl Past {
    fn of(transcript: &Path) -> Self {
        let lines = transcript::locate(transcript).into_iter().flat_map(|it| lines::<Line>(&it, 0));
        lines.fold(Self::default(), |past, (_, line)| Self {
            has_responses: past.has_responses || line.r#type == "assistant",
            cost: line.cost.or(past.cost),
        })
    }
}

impl Meter {
    pub fn new(original: Option<String>) -> Self {
        Self { original, ..Self::default() }
    }

    /// Starts on the total of the conversation `id`, unless that is the current one. `left` is the
    /// transcript of the conversation that it replaces.
    pub fn enter(&mut self, id: &str, path: &Path, left: Option<Transcript>) -> Past {
        if self.current.as_ref().is_some_and(|it| it.conversation == id) {
            return Past::default();
        }
        let past = Past::of(path);
        let original = self.original.take().map(|id| path.with_file_name(format!("{id}.jsonl")));
        let counted = past.cost.or_else(|| Past::of(&original?).cost).unwrap_or_default();
        let total =
            Total { conversation: id.into(), counted, is_confirmed: false, saved: past.cost };
        (self.left, self.priced_tokens) = (self.current.replace(total).zip(left), 0);
        past
    }

    /// `is_unused` says that the current conversation has had no prompt since it was entered, and
    /// `tokens` is what its transcript holds.
    pub fn on_reading(
        &mut self,
        reading: &Reading,
        is_unused: bool,
        tokens: u64,
    ) -> Vec<AgentEvent> {
        let mut events = vec![AgentEvent::PlanWindows { windows: reading.windows }];
        let current = self.current.as_mut().filter(|it| it.conversation == reading.conversation);
        if let Some(total) = current {
            let added = reading.cost.and_then(|cost| total.confirm(cost, is_unused && tokens == 0));
            if added.is_some() || is_unused {
                self.priced_tokens = tokens;
            }
            events.extend(added.map(used));
            events.push(AgentEvent::Context { percent: reading.context });
        }
        events
    }

    /// Counts the totals that `current` and the transcript before it have saved, and the latter's
    /// last tokens.
    pub fn on_transcript(&mut self, current: &Transcript, labels: &Labels) -> Vec<AgentEvent> {
        let mut events = Vec::new();
        if let Some((total, transcript)) = &mut self.left {
            let before = transcript.spent();
            transcript.read_new(labels);
            let late = Some(transcript.spent().since(before)).filter(|it| !it.is_nothing());
            events.extend(late.map(AgentEvent::UsedEarlier));
            events.extend(total.follow(transcript.saved_cost).map(used));
        }
        events.extend(self.current.as_mut().and_then(|it| it.follow(current.saved_cost)).map(used));
        events
    }

    /// Returns whether some of `tokens` have had no price yet.
    pub fn lags(&self, tokens: u64) -> bool {
        tokens > self.priced_tokens
    }

    pub fn left_transcript(&self) -> Option<&Path> {
        self.left.as_ref().map(|(_, transcript)| transcript.path.as_path())
    }
}

impl Total {
    /// Takes a total from the status line, and returns the money that is new.
    fn confirm(&mut self, total: Dollars, is_unused: bool) -> Option<Dollars> {
        if !std::mem::replace(&mut self.is_confirmed, true) {
            if is_unused {
                self.counted = total;
            } else if total < self.counted {
                // Claude Code has not restored the saved total.
                self.counted = Dollars(0);
            }
        }
        self.count(total)
    }

    fn follow(&mut self, saved: Option<Dollars>) -> Option<Dollars> {
        let new = saved.filter(|_| saved != self.saved)?;
        self.saved = saved;
        self.count(new)
    }

    fn count(&mut self, total: Dollars) -> Option<Dollars> {
        let added = total.0.checked_sub(self.counted.0).filter(|&it| it > 0)?;
        self.counted = total;
        Some(Dollars(added))
    }
}

fn used(cost: Dollars) -> AgentEvent {
    AgentEvent::Used(Spending::of_cost(cost))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn saved(cost: f64) -> String {
        format!("{}\n", json!({ "type": "cost-state", "totalCostUSD": cost }))
    }

    fn money(cost: f64) -> AgentEvent {
        used(cost.into())
    }

    #[test]
    fn a_fork_counts_from_the_originals_total_and_a_left_conversation_to_its_last_line() {
        let (folder, labels) = (tempfile::tempdir().unwrap(), Labels::of_run("abc"));
        let path = |id: &str| folder.path().join(format!("{id}.jsonl"));
        std::fs::write(path("original"), saved(5.0)).unwrap();
        let mut meter = Meter::new(Some("original".into()));
        meter.enter("fork", &path("fork"), None);
        let reading =
            Reading { conversation: "fork".into(), cost: Some(6.0.into()), ..Reading::default() };
        assert!(meter.on_reading(&reading, false, 1).contains(&money(1.0)));
        assert!(!meter.lags(1) && meter.lags(2));

        meter.enter("cleared", &path("cleared"), Some(Transcript::new(path("fork"), None)));
        let message = json!({ "id": "last", "usage": { "input_tokens": 7 } });
        let response = json!({ "type": "assistant", "message": message });
        std::fs::write(path("fork"), format!("{response}\n{}", saved(8.0))).unwrap();
        let events = meter.on_transcript(&Transcript::default(), &labels);
        assert!(matches!(events[0], AgentEvent::UsedEarlier(Spending { tokens: 7, .. })));
        assert_eq!(events[1..], [money(2.0)]);
        assert_eq!(meter.on_transcript(&Transcript::default(), &labels), []);
    }
}
