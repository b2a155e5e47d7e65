//! What the members of the chaos run noted on their own side, as `member.sh` writes it.

use std::collections::BTreeMap;
use std::fs;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use testkit::World;

use super::team::MEMBERS;

pub struct Notes {
    /// Everyone's, in the order in which they were noted.
    pub deeds: Vec<Deed>,
    /// All that `inbox` printed for each member, in order.
    pub read: BTreeMap<&'static str, Vec<Letter>>,
    /// What commands said that failed for no good reason.
    pub errors: String,
}

#[derive(Debug, Deserialize)]
pub struct Deed {
    pub kind: Kind,
    pub by: String,
    /// How many times the member's program had been started.
    pub life: u32,
    pub runner: i32,
    /// Unique to one step. It is a message's text, and a task's subject or result.
    pub tag: String,
    /// Of the message or the task.
    #[serde(default)]
    pub id: String,
    #[serde(default)]
    pub to: String,
    #[serde(default)]
    pub after: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Started,
    /// `send` has acknowledged a message.
    Sent,
    /// `task add` has acknowledged a task.
    Added,
    /// The member has a task, and is about to complete it with this tag as its result.
    Worked,
    /// `task done` has acknowledged that.
    Completed,
}

#[derive(Debug, Deserialize)]
pub struct Letter {
    pub id: String,
    pub from: String,
    pub text: String,
    #[serde(default)]
    pub repeat: bool,
}

impl Notes {
    pub fn read(world: &World) -> Self {
        let text =
            |name: &str| fs::read_to_string(world.project().join("notes").join(name)).unwrap();
        Self {
            deeds: whole_lines(&text("deeds")),
            read: MEMBERS
                .map(|(name, _)| (name, whole_lines(&text(&format!("read.{name}")))))
                .into(),
            errors: text("errors"),
        }
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Deed> {
        self.deeds.iter().filter(move |deed| deed.kind == kind)
    }
}

/// A line that a kill has cut short counts as not written.
fn whole_lines<T: DeserializeOwned>(text: &str) -> Vec<T> {
    let parse = |line| match serde_json::from_str(line) {
        Err(error) if error.is_eof() => None,
        parsed => Some(parsed.unwrap_or_else(|error| panic!("{error}: {line}"))),
    };
    text.lines().filter_map(parse).collect()
}
