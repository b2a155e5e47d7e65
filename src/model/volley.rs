//! How long pairs of members have been answering each other with no work moving.

use serde::{Deserialize, Serialize};

use super::{Address, Event, MemberName, TaskAction};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Volleys(Vec<Volley>);

#[derive(Debug, Serialize, Deserialize)]
struct Volley {
    /// The sender and the reader of the last message.
    last: [Address; 2],
    /// How often the mail has changed direction.
    answers: u32,
}

impl Volleys {
    pub fn apply(&mut self, event: &Event) {
        match event {
            Event::Task { action, .. } if *action != TaskAction::Noted => self.0.clear(),
            Event::Progress { member } | Event::Resume { member } => self.end(member),
            Event::Mail { message, .. } if message.unverified || message.to.is_user() => {}
            Event::Mail { message, .. } if message.from.name.is_user() => self.end(&message.to),
            Event::Mail { message, .. } if message.from != MemberName::system() => {
                self.count([message.from.clone(), message.to.clone().into()])
            }
            Event::MailAbroad { from, to, .. } => self.count([from.clone().into(), to.clone()]),
            _ => {}
        }
    }

    /// Each sender whose message `member` would answer next, and how many answers have gone before.
    pub fn towards<'a>(
        &'a self,
        member: &'a MemberName,
    ) -> impl Iterator<Item = (&'a Address, u32)> {
        self.0.iter().filter(move |it| it.last[1] == *member).map(|it| (&it.last[0], it.answers))
    }

    pub fn involve(&self, member: &MemberName) -> bool {
        self.0.iter().any(|volley| volley.answers > 0 && volley.has(member))
    }

    fn count(&mut self, pair: [Address; 2]) {
        let back = [pair[1].clone(), pair[0].clone()];
        match self.0.iter_mut().find(|volley| volley.last == pair || volley.last == back) {
            Some(volley) if volley.last == pair => {}
            Some(volley) => *volley = Volley { last: pair, answers: volley.answers + 1 },
            None => self.0.push(Volley { last: pair, answers: 0 }),
        }
    }

    fn end(&mut self, member: &MemberName) {
        self.0.retain(|volley| !volley.has(member));
    }
}

impl Volley {
    fn has(&self, member: &MemberName) -> bool {
        self.last.iter().any(|one| one == member)
    }
}
