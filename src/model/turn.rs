//! Decides whether a teammate's answer at the end of a turn is forwarded to the lead.
//!
//! A report that the teammate only printed must not be lost, but each forwarded answer costs the
//! lead a model turn.

use super::{MemberName, Message, MessageId};

/// An answer of up to this many bytes may be just a sign-off, such as "Done."
const SIGN_OFF_BYTES: usize = 24;

/// The end of a turn, or of an `exec` command.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct TurnEnd {
    pub answer: String,
    /// Whether the answer may be forwarded to the lead. This is false if it was meant for a person.
    pub forward: bool,
    /// The messages that the turn was shown.
    pub mail: Vec<MessageId>,
}

impl TurnEnd {
    /// Combines this turn with an `earlier` one that was part of the same piece of work.
    pub fn after(&self, earlier: Option<&Self>) -> Self {
        let Some(earlier) = earlier else { return self.clone() };
        let last =
            Some(self.answer.trim()).filter(|it| self.forward && !earlier.answer.contains(it));
        let answer = format!("{}\n\n{}", earlier.answer.trim(), last.unwrap_or_default());
        Self {
            answer: answer.trim().to_owned(),
            forward: true,
            mail: [&earlier.mail[..], &self.mail].concat(),
        }
    }
}

/// The mail that one member has sent since its last turn ended.
#[derive(Debug, Default)]
pub struct SentMail {
    /// The length of its longest message to its superior, and to anyone.
    longest_to_lead: usize,
    longest: usize,
    /// It has mailed a colleague, or has asked its superior something.
    has_asked: bool,
    has_mailed_user: bool,
    last_answer: String,
    /// The last notice that went out in the member's name. The member did not write it.
    notice: Option<MessageId>,
}

impl SentMail {
    pub fn note_sent(&mut self, message: &Message, lead: &MemberName) {
        if Some(message.id) != self.notice {
            self.longest = self.longest.max(message.text.len());
            self.has_asked |= message.to != *lead || message.text.contains('?');
            self.has_mailed_user |= message.to.is_user();
            if message.to == *lead {
                self.longest_to_lead = self.longest_to_lead.max(message.text.len());
            }
        }
    }

    /// Returns whether the member has mailed anyone, and so may be waiting for an answer.
    pub fn has_sent(&self) -> bool {
        self.longest > 0
    }

    pub fn has_mailed_user(&self) -> bool {
        self.has_mailed_user
    }

    pub fn has_asked(&self) -> bool {
        self.has_asked
    }

    /// Returns whether `answer` is worth waking the lead for. A few words after a longer message
    /// are only a sign-off. If the lead did not ask, so is any answer that is shorter than that
    /// message.
    pub fn is_worth_forwarding(&self, answer: &str, asked_by_lead: bool, called_off: bool) -> bool {
        let answer = answer.trim();
        match asked_by_lead {
            true => answer.len() > self.longest_to_lead.min(SIGN_OFF_BYTES),
            false => answer.len() > self.longest && answer != self.last_answer && !called_off,
        }
    }

    /// Records the answer that ended a turn, and the notice that was sent to the lead.
    pub fn end_turn(&mut self, answer: Option<&str>, notice: Option<MessageId>) {
        if let Some(answer) = answer {
            *self = Self { last_answer: answer.trim().to_owned(), ..Self::default() };
        }
        self.notice = notice;
    }
}

#[test]
fn the_lead_hears_an_answer_unless_it_has_heard_as_much_by_mail() {
    let (lead, report) = (MemberName::user(), "All forty tests pass on the new schema.");
    let mut sent = SentMail::default();
    assert!(
        sent.is_worth_forwarding("Done.", true, false)
            && sent.is_worth_forwarding("Done.", false, false)
    );
    assert!(
        !sent.is_worth_forwarding("", true, false)
            && !sent.is_worth_forwarding("Stopping.", false, true)
    );
    sent.note_sent(&Message::new(MemberName::system(), &lead, report.into()), &lead);
    assert!(
        !sent.is_worth_forwarding("Done.", true, false)
            && sent.is_worth_forwarding(report, true, false)
    );
    sent.end_turn(Some("Standing by."), None);
    assert!(!sent.is_worth_forwarding("Standing by.", false, false));
}
