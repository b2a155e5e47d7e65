//! Whether the lead should hear what a teammate said at the end of a turn.
//!
//! A report that is only printed must not be lost, and each notice costs the lead a model turn.

use super::{MemberName, Message, MessageId};

/// The mail that one member sent and was handed since its last turn ended.
#[derive(Debug, Default)]
pub struct Exchange {
    asked_by_lead: bool,
    wrote_to_lead: bool,
    wrote: bool,
    last_answer: String,
    /// The last notice that went out in the member's name. The member did not write it.
    notice: Option<MessageId>,
}

impl Exchange {
    pub fn note_handed(&mut self, batch: &[Message], lead: &MemberName) {
        self.asked_by_lead |= batch.iter().any(|message| message.from == *lead);
    }

    pub fn note_sent(&mut self, message: &Message, lead: &MemberName) {
        if Some(message.id) != self.notice {
            self.wrote = true;
            self.wrote_to_lead |= message.to == *lead;
        }
    }

    /// Whether `answer` by itself is worth waking the lead for.
    pub fn is_news(&self, answer: &str) -> bool {
        let said_by_mail = self.wrote_to_lead || (self.wrote && !self.asked_by_lead);
        let is_stale = answer.trim() == self.last_answer && !self.asked_by_lead;
        !answer.trim().is_empty() && !said_by_mail && !is_stale
    }

    /// Notes the answer with which a turn has ended, and the notice that has gone to the lead.
    pub fn settled(&mut self, answer: Option<&str>, notice: Option<MessageId>) {
        if let Some(answer) = answer {
            *self = Self { last_answer: answer.trim().to_owned(), ..Self::default() };
        }
        self.notice = notice;
    }
}
