//! What a member has been told, as far as a new conversation has to be told it again.
//!
//! The words of the user and of the member's superiors are kept for good, since any of them may be
//! a standing instruction. Other mail is kept for one task.

use jiff::Timestamp;

use super::{Event, MemberName, Message, MessageId, MessageKind, TaskId, text};

#[derive(Debug, Default)]
pub struct Recap {
    quotes: Vec<Quote>,
    /// The tasks and reviews that the member has been handed, oldest first.
    jobs: Vec<(MessageId, TaskId)>,
}

#[derive(Debug, PartialEq)]
struct Quote {
    at: Timestamp,
    heading: String,
    text: String,
    /// This is `None` for words that did not come as mail.
    mail: Option<MessageId>,
    is_standing: bool,
}

impl Recap {
    /// `superiors` are the lead, and whoever has spawned `member`.
    pub fn apply(
        &mut self,
        at: Timestamp,
        event: Event,
        member: &MemberName,
        superiors: &[&MemberName],
    ) {
        match event {
            Event::Mail { message, .. } if message.to == *member => self.add(message, superiors),
            Event::Told { member: to, by, text, said } if to == *member => {
                self.keep(said, &by, text)
            }
            Event::Decision { member: to, call, reason: Some(reason), .. } if to == *member => {
                self.keep(at, &MemberName::user(), format!("{reason} (This denied your {call}.)"))
            }
            // A person's `restart --fresh` is an order to forget.
            Event::Joined { member: to, .. }
            | Event::Restart { member: to, fresh: true, reason: None }
                if to == *member =>
            {
                *self = Self::default()
            }
            _ => {}
        }
    }

    /// Returns whether the job in the message `id` is on a task that the member has had before, or on
    /// one that `waits_for` its last.
    pub fn continues(&self, id: MessageId, task: TaskId, waits_for: &[TaskId]) -> bool {
        let mut earlier = self.jobs.iter().filter(|(job, _)| *job < id).map(|(_, task)| task);
        earlier.clone().any(|it| *it == task)
            || earlier.next_back().is_some_and(|last| waits_for.contains(last))
    }

    pub fn has_job_before(&self, id: MessageId) -> bool {
        self.jobs.first().is_some_and(|(job, _)| *job < id)
    }

    /// Words the recap, which is empty if there is nothing to say. Unread mail is still to arrive.
    pub fn text(&self, is_unread: impl Fn(MessageId) -> bool) -> String {
        let mut read =
            Vec::from_iter(self.quotes.iter().filter(|it| !it.mail.is_some_and(&is_unread)));
        // A later instruction may replace an earlier one.
        read.sort_by_key(|it| it.at);
        let quotes =
            read.iter().map(|it| format!("\n{}:\n{}", it.heading, text::indented(&it.text)));
        match String::from_iter(quotes) {
            quotes if quotes.is_empty() => quotes,
            quotes => format!(
                "This is a new conversation, and you were told the following in earlier ones. Keep to \
                any instruction in it that still applies, but do not answer it or do that work again.\n{quotes}"
            ),
        }
    }

    fn add(&mut self, message: Message, superiors: &[&MemberName]) {
        if let Some(task) = message.job() {
            let last = self.jobs.last().map(|(id, _)| *id);
            self.quotes.retain(|it| it.is_standing || it.mail > last);
            return self.jobs.push((message.id, task));
        }
        let is_notice = message.from == MemberName::system() && !message.unverified;
        if !is_notice && message.kind != Some(MessageKind::EndedByUser) {
            let is_standing = message.from == MemberName::user()
                || superiors.iter().any(|name| message.from == **name);
            let (heading, mail) = (message.heading(), Some(message.id));
            self.quotes.push(Quote {
                at: message.sent,
                heading,
                text: message.text,
                mail,
                is_standing,
            });
        }
    }

    /// The same conversation may be read twice, after a crash.
    fn keep(&mut self, at: Timestamp, by: &MemberName, text: String) {
        let quote =
            Quote { at, heading: format!("From {by}"), text, mail: None, is_standing: true };
        self.quotes.retain(|it| *it != quote);
        self.quotes.push(quote);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;
    use crate::model::properties::seeded;

    /// Each step is the sender of a message, `task` for a hand-over, or `pane` for a typed prompt.
    fn play(steps: &[&str]) -> Recap {
        let (mut recap, [member, lead]) =
            (Recap::default(), ["w", "lead"].map(|name| name.parse::<MemberName>().unwrap()));
        for (nth, &step) in (1..).zip(steps) {
            let (text, id) = (format!("<{nth}>"), MessageId(nth));
            let mail = |from: MemberName, kind| Event::Mail {
                message: Message { id, kind, ..Message::new(from, &member, text.clone()) },
                file: None,
            };
            let event = match step {
                "task" => {
                    mail(MemberName::system(), Some(MessageKind::Handover { task: TaskId(nth) }))
                }
                "pane" => Event::Told {
                    member: member.clone(),
                    by: MemberName::user(),
                    said: Timestamp::now(),
                    text: text.clone(),
                },
                from => mail(from.parse().unwrap(), None),
            };
            recap.apply(Timestamp::now(), event, &member, &[&lead]);
        }
        recap
    }

    #[test]
    fn a_job_continues_the_last_task_or_any_that_comes_back() {
        let recap = play(&["task", "task", "task"]);
        let continues = |task, after| recap.continues(MessageId(3), TaskId(task), &[TaskId(after)]);
        assert_eq!([continues(3, 2), continues(1, 9), continues(3, 1)], [true, true, false]);
    }

    #[test]
    fn mail_that_is_still_unread_is_not_said_twice() {
        assert_eq!(play(&["user"]).text(|_| true), "");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_instruction_is_forgotten_and_other_mail_lasts_for_one_task(
            mut steps in prop::collection::vec(select(vec!["task", "pane", "user", "lead", "bob", "paneteam"]), 0..20),
        ) {
            let last_task = steps.iter().rposition(|step| *step == "task");
            steps.push("task");
            let text = play(&steps).text(|_| false);
            for (at, step) in steps.into_iter().enumerate() {
                let is_due = ["pane", "user", "lead"].contains(&step) || (step == "bob" && Some(at) > last_task);
                prop_assert_eq!(text.matches(&format!("<{}>", at + 1)).count(), usize::from(is_due));
            }
        }
    }
}
