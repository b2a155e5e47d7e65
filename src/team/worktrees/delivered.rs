//! Finding out which landed changes the user's branch has held: by ancestry, by a trailer, or by content.
//!
//! Each new commit is judged, since a later one may undo what it brought. A run of changes is judged
//! together, since a squash holds only their sum.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use anyhow::Result;

use super::repository::Repository;
use crate::git::{CommitData, FileChanges};
use crate::model::{LandedChange, TaskId, TeamBranch, text};

const TASK_TRAILER: &str = "Paneteam-Task: ";
/// Another run, or a colleague's team of the same name, uses the same ids for other tasks.
const RUN_TRAILER: &str = "Paneteam-Run: ";

#[derive(Default)]
pub(super) struct Delivered {
    /// The commits of the changes that the user's branch has held.
    pub held: HashSet<String>,
    /// The user's branch has held only a part of these changes, and has lost it again.
    pub undone: HashSet<String>,
    /// `git merge --squash` quotes these tasks' trailers, even if the user then takes a task out again.
    pub squashed: BTreeSet<TaskId>,
}

/// One new commit of the user's.
struct UserCommit<'a> {
    data: &'a CommitData,
    since_parent: &'a FileChanges,
    since_base: &'a FileChanges,
}

impl Repository<'_> {
    /// Returns `message` with the trailers of these tasks, in place of any others of ours.
    pub(super) fn with_trailers(&self, message: &str, tasks: &[TaskId]) -> String {
        let message = without_trailers(message);
        let is_trailer = |line: &str| {
            line.split_once(": ").is_some_and(|(key, _)| key.contains('-') && !key.contains(' '))
        };
        let has_trailers =
            message.rsplit_once("\n\n").is_some_and(|(_, last)| last.lines().all(is_trailer));
        let gap = if has_trailers { "\n" } else { "\n\n" };
        let trailers =
            tasks.iter().map(|task| format!("{TASK_TRAILER}{}/{task}\n", self.team.name()));
        format!("{message}{gap}{RUN_TRAILER}{}\n{}", self.run_id(), String::from_iter(trailers))
    }

    /// Finds the landed and left-out changes that the history of any of `tips`
    /// has held since the branch's base. `landed` has the data of the landed ones, and `now` is the user's tip.
    pub(super) fn find_delivered(
        &self,
        branch: &TeamBranch,
        landed: &[CommitData],
        tips: &[&str],
        now: &str,
    ) -> Result<Delivered> {
        let (base, mut commits) = (branch.base.as_deref().unwrap_or_default(), Vec::new());
        let mut seen = HashSet::new();
        for tip in tips {
            // This leaves out rewritten copies of older commits, which are no news.
            let options = ["--reverse", "--topo-order", "--right-only", "--cherry-pick"];
            let new = self.git.read_commits(&options, &[&format!("{base}...{tip}")])?;
            commits.extend(new.into_iter().filter(|commit| seen.insert(commit.id.clone())));
        }
        let tasks =
            BTreeSet::from_iter(commits.iter().flat_map(|it| self.tasks_named_in(&it.message)));
        let is_held = |it: &&LandedChange| {
            seen.contains(&it.commit) || it.task.is_some_and(|id| tasks.contains(&id))
        };
        let changes = branch.landed.iter().chain(&branch.left_out);
        let held = HashSet::from_iter(changes.filter(is_held).map(|it| it.commit.clone()));
        commits.retain(|commit| !held.contains(&commit.id));
        let unquoted = commits.iter().map(|it| it.message.replace("\n    ", "\n"));
        let squashed = unquoted.flat_map(|it| self.tasks_named_in(&it)).collect();
        let mut found = Delivered { held, squashed, ..Delivered::default() };
        if landed.iter().any(|change| !found.held.contains(&change.id)) && !commits.is_empty() {
            self.find_by_content((base, now), landed, &commits, &mut found)?;
        }
        Ok(found)
    }

    fn find_by_content(
        &self,
        (base, now): (&str, &str),
        landed: &[CommitData],
        commits: &[CommitData],
        Delivered { held, undone, .. }: &mut Delivered,
    ) -> Result<()> {
        let pairs = Vec::from_iter(landed.iter().chain(commits).map(|it| (it.parent(), &*it.id)));
        let diffs = self.git.file_changes(&pairs)?;
        let (changes, diffs) = diffs.split_at(landed.len());
        let files = HashSet::<_>::from_iter(changes.iter().flat_map(FileChanges::keys));
        let mut relevant = Vec::from_iter(commits.iter().zip(diffs));
        relevant.retain(|(_, diff)| diff.keys().any(|file| files.contains(file)));
        if relevant.is_empty() {
            return Ok(());
        }
        let ends = relevant.iter().map(|it| &*it.0.id).chain([now]);
        let totals = self.git.file_changes(&Vec::from_iter(ends.map(|end| (base, end))))?;
        let mut at_base = FileChanges::new();
        changes.iter().for_each(|change| add(&mut at_base, change));
        for (&(data, since_parent), since_base) in relevant.iter().zip(&totals) {
            let (commit, mut is_first) = (UserCommit { data, since_parent, since_base }, true);
            for start in 0..landed.len() {
                if !held.contains(&landed[start].id) {
                    let run = (&landed[start..], &changes[start..]);
                    let length =
                        self.longest_run(&commit, run, &at_base, std::mem::take(&mut is_first))?;
                    held.extend(run.0[..length].iter().map(|it| it.id.clone()));
                }
            }
        }
        // A part is not always the user's choice: after a rebase, git's own squash can lose a deletion.
        let is_undone = |(file, sides): (&PathBuf, &[String; 2])| {
            state_of(file, &totals[relevant.len()], &at_base) == &sides[0]
                && relevant.iter().any(|(_, diff)| diff.get(file) == Some(sides))
        };
        for (commit, change) in landed.iter().zip(changes) {
            if !held.contains(&commit.id) && change.iter().any(is_undone) {
                undone.insert(commit.id.clone());
            }
        }
        Ok(())
    }

    /// Returns how many of these changes, from the first on, `commit` has brought in together.
    /// `at_base` starts with the state at the base of each file that any change touches.
    fn longest_run(
        &self,
        commit: &UserCommit<'_>,
        (landed, changes): (&[CommitData], &[FileChanges]),
        at_base: &FileChanges,
        is_first: bool,
    ) -> Result<usize> {
        let (mut sum, mut possible) = (FileChanges::new(), Vec::new());
        for (index, change) in changes.iter().enumerate() {
            add(&mut sum, change);
            let state = |file| state_of(file, commit.since_base, at_base);
            let net = || sum.iter().filter(|(_, [old, new])| old != new);
            if net().any(|(file, [old, _])| state(file) == old)
                || !net().any(|(file, _)| commit.since_parent.contains_key(file))
            {
                continue;
            }
            // Only a merge can tell if the user has changed the same files too. Merges are slow, so
            // we try the runs that people make: one task, or all up to or from a task.
            let is_usual = is_first || index == 0 || index + 1 == changes.len();
            if is_usual || net().all(|(file, [_, new])| state(file) == new) {
                possible.push(index);
            }
        }
        for index in possible.into_iter().rev() {
            let holds = |tree: &str| self.git.holds(tree, landed[0].parent(), &landed[index].id);
            let was_there = || match commit.data.parent() {
                "" => Ok(false),
                parent => holds(&self.git.read_commit(parent)?.tree),
            };
            if holds(&commit.data.tree)? && !was_there()? {
                return Ok(index + 1);
            }
        }
        Ok(0)
    }

    /// A squash may list many trailers, anywhere in its message.
    pub(super) fn tasks_named_in(&self, message: &str) -> Vec<TaskId> {
        let (mut run, mut tasks) = (None, Vec::new());
        for line in message.lines().map(str::trim_end) {
            if let Some((team, id)) =
                line.strip_prefix(TASK_TRAILER).and_then(|it| it.split_once('/'))
                && run.map_or(team == self.team.name().as_str(), |run| run == self.run_id())
            {
                tasks.extend(id.parse::<TaskId>());
            }
            run = line.strip_prefix(RUN_TRAILER).or(run);
        }
        tasks
    }

    fn run_id(&self) -> &str {
        text::head(&self.team.record().run, 6)
    }
}

pub(super) fn without_trailers(message: &str) -> String {
    let is_ours = |line: &&str| line.starts_with(TASK_TRAILER) || line.starts_with(RUN_TRAILER);
    Vec::from_iter(message.lines().filter(|line| !is_ours(line))).join("\n").trim().to_owned()
}

/// Returns the mode and content that a file has in a commit of the user's.
fn state_of<'a>(
    file: &PathBuf,
    since_base: &'a FileChanges,
    at_base: &'a FileChanges,
) -> &'a String {
    since_base.get(file).map_or(&at_base[file][0], |it| &it[1])
}

/// Makes `sum` reach to the end of the later `change`.
fn add(sum: &mut FileChanges, change: &FileChanges) {
    for (file, sides) in change {
        sum.entry(file.clone()).or_insert_with(|| sides.clone())[1].clone_from(&sides[1]);
    }
}
