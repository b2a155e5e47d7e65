//! What a team starts with: the tasks of its file, each added once, and its goal.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_64;

use super::Team;
use crate::model::{Draft, Event, MemberName, Seed, link};
use crate::store::{Change, Cursor};

/// Changes with any change of these tasks.
pub fn digest(drafts: &[Draft]) -> String {
    format!("{:016x}", xxh3_64(&serde_json::to_vec(drafts).unwrap_or_default()))
}

impl Team {
    /// Adds the drafts that this team has never had. A new team's lead also gets the goal.
    /// Returns a note for each draft that has been edited since it became a task.
    pub(super) fn seed(&self, drafts: &[Draft]) -> Result<Vec<String>> {
        self.store.change(|change| {
            let mut known = BTreeMap::new();
            change.follow(&mut Cursor::default(), |event| {
                if let Event::Seeded { tasks } = event {
                    known.extend(tasks.clone());
                }
            })?;
            let (mut entries, mut new, mut notes) = (Vec::new(), Vec::new(), Vec::new());
            for (identity, draft) in identities(drafts).into_iter().zip(drafts) {
                let digest = digest(std::slice::from_ref(draft));
                match known.get(&identity) {
                    Some(seed) if seed.digest == digest => {}
                    Some(Seed { id, .. }) => notes.push(format!(
                        "task {id} was added before its entry changed; `paneteam task edit` changes it"
                    )),
                    None => {
                        entries.push((identity, digest));
                        new.push(with_ids(change, draft, &known)?);
                    }
                }
            }
            let blockers = link(&new).map_err(|(_, refusal)| refusal)?;
let added = self.add_within(change, &new, &blockers, &HashMap::new())?;
            if !added.is_empty() {
                let seeds = entries.into_iter().zip(added).map(|((identity, digest), task)| (identity, Seed { id: task.id, digest }));
                change.record(Event::Seeded { tasks: seeds.collect() });
            }
            if let Some(goal) = self.spec().goal.as_ref().filter(|_| change.cursor() == Cursor::default()) {
                change.post(&MemberName::user(), self.spec().lead(), goal.clone());
            }
            Ok(notes)
        })
    }
}

/// `draft`, waiting by id for those of its blockers that are tasks already, and not for removed ones.
fn with_ids(
    change: &mut Change<'_>,
    draft: &Draft,
    known: &BTreeMap<String, Seed>,
) -> Result<Draft> {
    let mut after = Vec::new();
    for key in &draft.after {
        match known.get(&keyed(key)) {
            Some(seed) => after.extend(change.task(seed.id)?.map(|task| format!("#{}", task.id))),
            None => after.push(key.clone()),
        }
    }
    Ok(Draft { after, ..draft.clone() })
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
