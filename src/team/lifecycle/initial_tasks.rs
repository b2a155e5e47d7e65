//! What a team starts with: the tasks of its file, each added once, and its goal.

use std::collections::{BTreeMap, HashMap};
use std::slice;

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_64;

use crate::model::{Event, InitialTask, Message, TaskDraft, link, text};
use crate::store::{Change, Summary};
use crate::team::Team;

/// Returns a hash that changes whenever these tasks do.
pub fn digest(drafts: &[TaskDraft]) -> String {
    format!("{:016x}", xxh3_64(&serde_json::to_vec(drafts).unwrap_or_default()))
}

/// The tasks of the team file, compared with those that the team has already been given.
pub(super) struct InitialTasks<'a> {
    known: BTreeMap<String, InitialTask>,
    /// The drafts that have never been added, each with its identity.
    new: Vec<(String, &'a TaskDraft)>,
    /// The team has never had a task or a message, so its lead is to get the goal.
    is_first: bool,
    pub notes: Vec<String>,
}

impl<'a> InitialTasks<'a> {
    pub fn compare(team: &Team, summary: &Summary, drafts: &'a [TaskDraft]) -> Result<Self> {
        let (known, mut new, mut notes) =
            (team.store.initial_tasks(summary)?, Vec::new(), Vec::new());
        for (identity, draft) in identities(drafts).into_iter().zip(drafts) {
            match known.get(&identity) {
                Some(added) if added.digest == digest(slice::from_ref(draft)) => {}
                Some(InitialTask { id, .. }) => notes.push(format!(
                    "task {id} was added before its entry changed; `paneteam task edit` changes it"
                )),
                None => new.push((identity, draft)),
            }
        }
        let is_first = summary.is_blank();
        if !new.is_empty() && !is_first {
            notes.push(format!("the team file has {}", text::count(new.len(), "new task")));
        }
        Ok(Self { known, new, is_first, notes })
    }

    /// Adds the new tasks, and sends a new team's lead its goal.
    pub fn add(&self, team: &Team, change: &mut Change<'_>) -> Result<()> {
        let drafts = self.new.iter().map(|(_, draft)| with_ids(change, draft, &self.known));
        let drafts = drafts.collect::<Result<Vec<_>>>()?;
        let blockers = link(&drafts).map_err(|(_, refusal)| refusal)?;
        let ids = change.new_task_ids(drafts.len())?;
        let added = team.tasks().add_within(change, &ids, &drafts, &blockers, &HashMap::new())?;
        if !added.is_empty() {
            let tasks = self.new.iter().zip(added).map(|((identity, draft), task)| {
                (
                    identity.clone(),
                    InitialTask { id: task.id, digest: digest(slice::from_ref(draft)) },
                )
            });
            change.record(Event::Seeded { tasks: tasks.collect() });
        }
        if let Some(goal) = team.spec().goal.as_ref().filter(|_| self.is_first) {
            change.queue(Message::goal(team.spec().lead(), goal), None);
        }
        Ok(())
    }
}

/// Returns `draft` with ids in place of the keys of blockers that were added earlier. Removed
/// blockers are dropped.
fn with_ids(
    change: &mut Change<'_>,
    draft: &TaskDraft,
    known: &BTreeMap<String, InitialTask>,
) -> Result<TaskDraft> {
    let mut after = Vec::new();
    for key in &draft.after {
        match known.get(&keyed(key)) {
            Some(added) => after.extend(change.task(added.id)?.map(|task| format!("#{}", task.id))),
            None => after.push(key.clone()),
        }
    }
    Ok(TaskDraft { after, ..draft.clone() })
}

/// Identifies each task by its key, or else by its subject and a count of the tasks with that
/// subject so far.
fn identities(drafts: &[TaskDraft]) -> Vec<String> {
    let mut seen = HashMap::<&str, usize>::new();
    let identities = drafts.iter().map(|TaskDraft { key, subject, .. }| match key {
        Some(key) => keyed(key),
        None => format!("{}:{subject}", seen.entry(subject).and_modify(|n| *n += 1).or_insert(1)),
    });
    identities.collect()
}

fn keyed(key: &str) -> String {
    format!("key:{}", key.to_lowercase())
}
