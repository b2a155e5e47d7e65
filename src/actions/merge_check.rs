//! Runs `merge --check` for the question that comes before a merge, and merges only what it has listed.

use anyhow::Result;

use super::SeenChange;
use crate::model::{Refusal, refuse, text};
use crate::team::{Choice, Merged, Team};

/// The question lists this many commits.
const LISTED: usize = 8;

#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct MergeCheck {
    pub into: String,
    pub tasks: Vec<SeenChange>,
    /// If some commits were put on the team's branch by hand, this is a digest of all that would be merged.
    pub other_commits: Option<String>,
    pub summary: String,
}

impl MergeCheck {
    /// Refuses if the merge would be refused, or would bring nothing.
    pub fn run(team: &Team) -> Result<Self> {
        let plan = Self::plan(team)?;
        if plan.commits.is_empty() {
            let cause = format!("{} has all of {} already", plan.into, plan.branch);
            return Err(Refusal::new(cause, "a task can be merged once it has landed").into());
        }
        Self::of(team, &plan)
    }

    /// Refuses if the merge would be refused.
    pub fn plan(team: &Team) -> Result<Merged> {
        merge(team, &Choice::default(), true)
    }

    pub fn of(team: &Team, plan: &Merged) -> Result<Self> {
        let mut lines = vec![format!("The check has passed. The merge brings {}:", plan.size())];
        let commits = plan.commits.iter().take(LISTED);
        lines.extend(commits.map(|it| format!("  {} {}", it.id, text::line(&it.subject, 52))));
        let more = plan.commits.len().saturating_sub(LISTED);
        lines.extend((more > 0).then(|| format!("  and {more} more")));
        let left_out = text::line(&text::list(plan.left_out.iter().filter_map(|it| it.task)), 40);
        lines.extend((!left_out.is_empty()).then(|| format!("Task {left_out} stays left out.")));
        lines.extend(
            plan.left_behind
                .iter()
                .take(3)
                .map(|it| format!("Left behind in {}: {}", it.branch, it.summary())),
        );
        let other_commits =
            (plan.commits.len() > plan.tasks.len()).then(|| digest(team)).transpose()?;
        let tasks =
            plan.tasks.iter().map(|&id| SeenChange::now(team, id)).collect::<Result<_>>()?;
        let (into, summary) = (plan.into.clone(), lines.join("\n"));
        Ok(Self { into, tasks, other_commits, summary })
    }

    /// A task that has landed since the check is not merged.
    pub fn merge(&self, team: &Team) -> Result<String> {
        self.tasks.iter().try_for_each(|seen| seen.check(team))?;
        let mut choice = Choice::default();
        if let Some(checked) = &self.other_commits {
            if digest(team)? != *checked {
                refuse!("the team's branch has changed since the check"; "check it again");
            }
        } else {
            choice.only = Some(self.tasks.iter().map(|it| it.task).collect());
        }
        let merged = merge(team, &choice, false)?;
        if !merged.merged {
            refuse!("{} has all of that already", merged.into; "it has been merged since the check");
        }
        Ok(format!("Merged {} into {}: {}.", merged.branch, merged.into, merged.size()))
    }
}

fn merge(team: &Team, choice: &Choice, check: bool) -> Result<Merged> {
    let mut merged = team.landing().merge(choice, check)?;
    match merged.refusal.take() {
        Some(refusal) => Err(refusal.into()),
        None => Ok(merged),
    }
}

/// This is of the patch, since the commits' ids change whenever the user's branch moves.
fn digest(team: &Team) -> Result<String> {
    let (diff, mut digest) = (team.worktrees().diff_of_merge()?, xxhash_rust::xxh3::Xxh3::new());
    let (mut lines, mut line) = (diff.lines(&[], false)?, Vec::new());
    while lines.has_more()? {
        lines.read(&mut line)?;
        digest.update(&line);
    }
    Ok(format!("{:x}", digest.digest()))
}
