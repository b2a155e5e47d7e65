//! New tasks and the dependencies between them. A graph with a cycle is never accepted.

use std::collections::HashMap;
use std::hash::Hash;

use super::{Refusal, limits, refuse, text};

/// A task that has no id yet.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct TaskDraft {
    pub subject: String,
    /// A name by which other tasks can wait for this one.
    pub key: Option<String>,
    pub description: String,
    pub owner: Option<String>,
    /// Keys, or ids of existing tasks.
    pub after: Vec<String>,
    #[serde(skip_serializing_if = "super::task::is_zero")]
    pub priority: i32,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub wakes_lead: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Blocker<'a> {
    /// The draft at this position in the same batch.
    TaskDraft(usize),
    /// A name that is not in the batch, so it must be an existing task.
    Existing(&'a str),
}

pub fn check_texts(subject: &str, description: &str) -> Result<(), Refusal> {
    if subject.trim().is_empty() {
        refuse!("a task needs a subject"; "say in a few words what is to be done");
    }
    limits::check_size("the task's text", subject.len() + description.len())
}

/// Checks a batch, and returns each draft's blockers. An error includes the position of the draft
/// that caused it.
pub fn link(drafts: &[TaskDraft]) -> Result<Vec<Vec<Blocker<'_>>>, (usize, Refusal)> {
    let mut positions = HashMap::new();
    for (position, draft) in drafts.iter().enumerate() {
        check_texts(&draft.subject, &draft.description).map_err(|refusal| (position, refusal))?;
        if let Some(key) = &draft.key
            && positions.insert(key.to_lowercase(), position).is_some()
        {
            let cause = format!("two tasks have the key `{}`", text::line(key, 60));
            return Err((position, Refusal::new(cause, "give each task its own key")));
        }
    }
    let in_batch = |name: &String| positions.get(&name.to_lowercase()).copied();
    let within = |at: usize| Ok(drafts[at].after.iter().filter_map(in_batch).collect());
    if let Some(cycle) = find_cycle(0..drafts.len(), within)? {
        let keys = cycle.iter().map(|&at| drafts[at].key.as_deref().unwrap_or_default());
        return Err((cycle[0], Refusal::cycle(keys)));
    }
    let blockers = drafts.iter().map(|draft| {
        let blocker = |name| in_batch(name).map_or(Blocker::Existing(name), Blocker::TaskDraft);
        draft.after.iter().map(blocker).collect()
    });
    Ok(blockers.collect())
}

impl Refusal {
    pub fn cycle(tasks: impl Iterator<Item = impl ToString>) -> Self {
        let path = tasks.map(|task| task.to_string()).collect::<Vec<_>>().join(" -> ");
        let cause =
            format!("tasks would wait for each other in a cycle: {}", text::line(&path, 300));
        Self::new(cause, "drop one of these dependencies")
    }
}

/// Returns a cycle that is reachable from `starts`, with its first node repeated at the end. The
/// search visits each node once, and does not recurse because a chain can be 100,000 tasks long.
pub fn find_cycle<N: Copy + Eq + Hash, E>(
    starts: impl IntoIterator<Item = N>,
    mut blockers: impl FnMut(N) -> Result<Vec<N>, E>,
) -> Result<Option<Vec<N>>, E> {
    // Each node's index on the current path, or `None` once it is known to lead to no cycle.
    let mut seen: HashMap<N, Option<usize>> = HashMap::new();
    let mut path: Vec<N> = Vec::new();
    let mut to_visit = vec![starts.into_iter().collect::<Vec<_>>().into_iter()];
    while let Some(siblings) = to_visit.last_mut() {
        let Some(node) = siblings.next() else {
            to_visit.pop();
            seen.extend(path.pop().map(|done| (done, None)));
            continue;
        };
        match seen.get(&node) {
            Some(Some(place)) => return Ok(Some([&path[*place..], &[node]].concat())),
            Some(None) => {}
            None => {
                seen.insert(node, Some(path.len()));
                path.push(node);
                to_visit.push(blockers(node)?.into_iter());
            }
        }
    }
    Ok(None)
}
