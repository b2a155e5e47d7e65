//! What a team starts with: the tasks of its file, each added once, and its goal.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use xxhash_rust::xxh3::Xxh3;

use super::Team;
use crate::model::{Draft, Event, MemberName, TaskId};
use crate::store::Cursor;

/// Changes when the file gains or loses a task.
pub fn digest(drafts: &[Draft]) -> String {
    let mut hash = Xxh3::new();
    identities(drafts).iter().for_each(|identity| hash.update(identity.as_bytes()));
    format!("{:016x}", hash.digest())
}

impl Team {
    /// Adds the drafts that this team has never had. A new team's lead also gets the goal.
    pub(super) fn seed(&self, drafts: &[Draft]) -> Result<()> {
        self.store.change(|change| {
            let mut known: BTreeMap<String, TaskId> = BTreeMap::new();
            change.follow(&mut Cursor::default(), |event| {
                if let Event::Seeded { tasks } = event {
                    known.extend(tasks.clone());
                }
            })?;
            let (mut names, mut new) = (Vec::new(), Vec::new());
            for (identity, draft) in
                identities(drafts).into_iter().zip(drafts).filter(|(it, _)| !known.contains_key(it))
            {
                let mut after = Vec::new();
                for key in &draft.after {
                    match known.get(&keyed(key)) {
                        Some(&id) => after.extend(change.task(id)?.map(|_| format!("#{id}"))),
                        None => after.push(key.clone()),
                    }
                }
                names.push(identity);
                new.push(Draft { after, ..draft.clone() });
            }
            let added = self.add_within(change, &new, &HashMap::new())?;
            if !added.is_empty() {
                change.record(Event::Seeded {
                    tasks: names.into_iter().zip(added.iter().map(|task| task.id)).collect(),
                });
            }
            if let Some(goal) =
                self.spec().goal.as_ref().filter(|_| change.cursor() == Cursor::default())
            {
                change.post(&MemberName::user(), self.spec().lead(), goal.clone());
            }
            Ok(())
        })
    }
}

/// A task in the file is known by its key, or else by its subject and how often that came before.
fn identities(drafts: &[Draft]) -> Vec<String> {
    let mut seen = HashMap::<&str, usize>::new();
    let identities = drafts.iter().map(|Draft { key, subject, .. }| match key {
        Some(key) => keyed(key),
        None => format!("{}:{subject}", seen.entry(subject).and_modify(|n| *n += 1).or_insert(1)),
    });
    identities.collect()
}

fn keyed(key: &str) -> String {
    format!("key:{}", key.to_lowercase())
}
