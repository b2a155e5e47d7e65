//! Rebuilding the team's branch on the user's tip, however that has moved.

use std::path::PathBuf;

use anyhow::Result;

use super::delivered::Delivered;
use super::repository::{Repository, full, named};
use super::team_branch::BranchRefs;
use crate::git::Picked;
use crate::model::{
    Event, FollowConflict, LandedChange, LandingStage, MemberName, Refusal, TaskId, TeamBranch,
    text,
};
use crate::store::Change;

/// The team's branch as it would be on the user's tip. Making a plan moves no ref.
#[derive(Clone)]
pub(super) struct Plan {
    pub branch: TeamBranch,
    /// The user's commit that the branch has been built on so far.
    pub old_base: String,
    pub delivered: Vec<LandedChange>,
    /// Each of these is missing from `branch`, since it does not apply in these files.
    pub conflicts: Vec<(LandedChange, Vec<PathBuf>)>,
}

impl Repository<'_> {
    /// Follows the user's branch, and returns what the team's then holds.
    pub(in crate::team) fn follow(&self) -> Result<TeamBranch> {
        let _lock = self.lock_branch()?;
        self.follow_locked()
    }

    pub(in crate::team) fn follow_locked(&self) -> Result<TeamBranch> {
        let mut refs = self.branch_refs()?;
        let old = self.carry_over(&mut refs)?;
        let is_known_conflict =
            |tip: &String| old.conflict.as_ref().is_some_and(|it| it.at == *tip);
        let Some(tip) = refs.users.clone().filter(|tip| !is_known_conflict(tip)) else {
            return Ok(old);
        };
        let plan = self.plan(&old, &tip, &[])?;
        self.carry_out(&mut refs, old, plan)
    }

    /// If a change does not apply, the branch stays where it was, and the user is told once.
    pub(super) fn carry_out(
        &self,
        refs: &mut BranchRefs,
        old: TeamBranch,
        plan: Plan,
    ) -> Result<TeamBranch> {
        let Some(conflict) = plan.first_conflict() else {
            return self.rebuild(refs, &old, &plan, |_| Ok(())).map(|()| plan.branch);
        };
        let is_news = old.conflict.as_ref().is_none_or(|known| known.task != conflict.task);
        let Refusal { cause, hint } = self.explain(&conflict);
        let branch = TeamBranch { conflict: Some(conflict), ..old };
        self.team.store.change(|change| {
            change.record(Event::Followed { branch: branch.clone().into() });
            if is_news {
                let notice =
                    format!("The team cannot follow your branch, since {cause}. Next: {hint}.");
                change.post(&MemberName::system(), &MemberName::user(), notice);
            }
            Ok(())
        })?;
        Ok(branch)
    }

    /// Moves the branch as planned, and has `also` add to the change that records it.
    pub(super) fn rebuild(
        &self,
        refs: &mut BranchRefs,
        old: &TeamBranch,
        plan: &Plan,
        also: impl Fn(&mut Change<'_>) -> Result<()>,
    ) -> Result<()> {
        if plan.branch == *old {
            return Ok(());
        }
        let left_out =
            Vec::from_iter(plan.branch.left_out.iter().filter(|it| !old.left_out.contains(it)));
        for change in &left_out {
            self.save_landed(change)?;
        }
        self.set_branch(refs, plan.branch.tip())?;
        self.team.store.change(|change| {
            change.record(Event::Followed { branch: plan.branch.clone().into() });
            let delivered = plan.delivered.iter().map(|it| (it, LandingStage::Delivered));
            for (landed, stage) in
                delivered.chain(left_out.iter().map(|&it| (it, LandingStage::LeftOut)))
            {
                if let Some(id) = landed.task {
                    change
                        .note(&self.team.caller, id, |task| task.meta_mut().stage = Some(stage))?;
                }
            }
            also(change)
        })
    }

    /// Plans the branch on the user's commit `tip`, and without the tasks `rejected`.
    pub(super) fn plan(&self, old: &TeamBranch, tip: &str, rejected: &[TaskId]) -> Result<Plan> {
        let reflog = self.git.reflog(&full(&self.repo.base))?;
        let (unseen, position) = old.reflog.advance(&Vec::from_iter(reflog.iter().map(|it| it.1)));
        let branch = TeamBranch {
            base: Some(tip.to_owned()),
            reflog: position,
            conflict: None,
            ..old.clone()
        };
        let mut plan = Plan {
            branch,
            old_base: old.base.clone().unwrap_or_default(),
            delivered: Vec::new(),
            conflicts: Vec::new(),
        };
        // The branch may have held a change and dropped it again since we last looked.
        let mut tips = Vec::from_iter(reflog[..unseen].iter().rev().map(|it| &*it.0).chain([tip]));
        tips.retain(|&tip| Some(tip) != old.base.as_deref());
        tips.dedup();
        let is_empty = old.landed.is_empty() && old.left_out.is_empty();
        if is_empty || (tips.is_empty() && rejected.is_empty()) {
            return Ok(plan);
        }
        let ids = Vec::from_iter(old.landed.iter().map(|it| &*it.commit).chain([tip]));
        let mut commits = self.git.read_commits(&["--no-walk=unsorted"], &ids)?;
        commits.truncate(old.landed.len());
        let Delivered { held, undone, squashed } =
            self.find_delivered(old, &commits, &tips, tip)?;
        let is_wanted = |it: &LandedChange| it.task.is_none_or(|id| !rejected.contains(&id));
        let passed_over =
            old.landed.iter().rposition(|it| held.contains(&it.commit)).map_or(0, |it| it + 1);
        (plan.delivered, plan.branch.left_out) =
            (old.left_out.iter().chain(&old.landed[..passed_over]))
                .filter(|it| is_wanted(it) || held.contains(&it.commit))
                .cloned()
                .partition(|it| held.contains(&it.commit));
        plan.branch.landed.clear();
        plan.branch.ungated.clear();
        let mut top = self.git.read_commit(tip)?;
        let mut has_gap = old.landed[..passed_over].iter().any(|it| !held.contains(&it.commit));
        for (change, commit) in old.landed.iter().zip(&commits).skip(passed_over) {
            if !is_wanted(change) {
                has_gap = true;
                continue;
            }
            if undone.contains(&change.commit) {
                plan.branch.left_out.push(change.clone());
                has_gap = true;
                continue;
            }
            match self.git.pick(commit, &top)? {
                Picked::Clean(picked) => {
                    plan.branch
                        .landed
                        .push(LandedChange { task: change.task, commit: picked.id.clone() });
                    let is_ungated = |id: &TaskId| {
                        has_gap || !plan.conflicts.is_empty() || old.ungated.contains(id)
                    };
                    plan.branch.ungated.extend(change.task.filter(is_ungated));
                    top = picked;
                }
                Picked::Empty => plan.delivered.push(change.clone()),
                // The user has resolved this conflict in the squash.
                Picked::Conflict { .. } if change.task.is_some_and(|id| squashed.contains(&id)) => {
                    plan.delivered.push(change.clone())
                }
                Picked::Conflict { files, .. } => plan.conflicts.push((change.clone(), files)),
            }
        }
        Ok(plan)
    }

    pub(super) fn explain(
        &self,
        FollowConflict { task, files, base: start, .. }: &FollowConflict,
    ) -> Refusal {
        let (base, branch) = (&self.repo.base, self.team_branch());
        // A merge would also bring back any commit that the user has dropped since.
        let command = match task {
            Some(_) => format!("git cherry-pick {}..{branch}", text::head(start, 12)),
            None => format!("git merge {branch}"),
        };
        let by_hand = format!("run `{command}` and resolve the conflict");
        match task {
            Some(id) => Refusal::new(
                format!("task {id} conflicts with {base} in {files}"),
                format!("send it back to a member with `paneteam task reject {id}`, or {by_hand}"),
            ),
            None => Refusal::new(format!("{branch} conflicts with {base} in {files}"), by_hand),
        }
    }

    /// Keeps a change that leaves the team's branch, and returns its ref.
    pub(super) fn save_landed(
        &self,
        LandedChange { task, commit }: &LandedChange,
    ) -> Result<String> {
        match task {
            Some(id) => self.save_for_task(*id, commit),
            None => self.save(&crate::model::Repo::team(), commit),
        }
    }
}

impl Plan {
    pub fn first_conflict(&self) -> Option<FollowConflict> {
        self.conflicts.first().map(|conflict| self.describe(conflict))
    }

    pub fn describe(&self, (change, files): &(LandedChange, Vec<PathBuf>)) -> FollowConflict {
        FollowConflict {
            at: self.branch.base.clone().unwrap_or_default(),
            base: self.old_base.clone(),
            task: change.task,
            files: named(files),
        }
    }
}
