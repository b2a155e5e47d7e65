//! Reads a JSON array of tasks. An entry has the keys of a `[[task]]`, or those of an issue as
//! `gh issue list --json` prints it, or is just a subject.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::model::task_import::ListedTask;
use crate::model::{Refusal, TaskDraft, text};

const SHAPE: &str =
    r#"write an array such as [{"subject": "Fix the login", "description": "..."}]"#;

#[derive(Deserialize)]
#[serde(expecting = "an object or a string")]
struct Entry {
    #[serde(alias = "title")]
    subject: String,
    #[serde(alias = "body")]
    description: Option<String>,
    key: Option<String>,
    /// An issue's number.
    number: Option<u64>,
    #[serde(alias = "status")]
    state: Option<String>,
    owner: Option<String>,
    after: Option<Vec<Blocker>>,
    priority: Option<i32>,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`after` holds something that is no key or task id")]
enum Blocker {
    Key(String),
    Id(u64),
}

/// A Markdown file can start with a bracket too, as a link does.
pub fn is_json(text: &str) -> bool {
    let inside = text.trim_start().strip_prefix('[').map(str::trim);
    text.trim_start().starts_with('{')
        || inside.is_some_and(|it| it.starts_with(['{', '"']) || it == "]")
}

/// Returns the entries, and the names of the fields that were ignored.
pub fn parse(file: &str, text: &str) -> Result<(Vec<ListedTask>, Vec<String>), Refusal> {
    let refusal = |place: &str, error: serde_json::Error| {
        let hint = if error.is_data() { SHAPE } else { "correct the JSON there" };
        Refusal::new(text::line(&error.to_string(), 200), hint).within(place)
    };
    let values: Vec<Value> = serde_json::from_str(text).map_err(|it| refusal(file, it))?;
    let (mut entries, mut ignored) = (Vec::new(), BTreeSet::new());
    for (number, value) in (1..).zip(values) {
        let place = format!("{file}, entry {number}");
        let value = if value.is_string() { json!({ "subject": value }) } else { value };
        let mut entry = Entry::deserialize(value).map_err(|it| refusal(&place, it))?;
        ignored.extend(std::mem::take(&mut entry.others).into_keys());
        entries.push(entry.listed_at(place));
    }
    Ok((entries, ignored.into_iter().collect()))
}

impl Entry {
    fn listed_at(self, place: String) -> ListedTask {
        let after = self.after.into_iter().flatten().map(|blocker| match blocker {
            Blocker::Key(key) => key,
            Blocker::Id(id) => id.to_string(),
        });
        let draft = TaskDraft {
            subject: self.subject.trim().to_owned(),
            // GitHub keeps the line ends that a browser sends.
            description: self.description.unwrap_or_default().replace("\r\n", "\n"),
            key: self.key.or(self.number.map(|number| format!("issue-{number}"))),
            owner: self.owner,
            after: after.collect(),
            priority: self.priority.unwrap_or_default(),
            ..TaskDraft::default()
        };
        let state = self.state.unwrap_or_default().to_lowercase();
        let is_done = ["closed", "merged", "completed", "done"].contains(&&*state);
        ListedTask { draft, is_done, place }
    }
}
