//! Removing worktrees and branches: all of them once their work is safe elsewhere, or none.

use std::collections::BTreeSet;

use anyhow::Result;

use super::Worktrees;

use super::create::{set_up_mark, unready_mark};
use super::repository::{Repository, full, in_parallel, named};
use crate::model::{LandingStage, MemberName, Repo, TaskId, TeamName, refuse, text};
use crate::os::{OrLog, files};
use crate::remote::{Checkout, OutOfReach};
use crate::team::folders::branch_name;

/// What only one branch or worktree holds.
#[derive(Default)]
struct AtRisk {
    reasons: Vec<String>,
    commits: Vec<String>,
    has_files: bool,
    /// Its host could not be asked, so it stays there.
    is_out_of_reach: bool,
}

impl Worktrees<'_> {
    /// With `force`, work that is nowhere else is saved first. Returns the refs and folders that hold
    /// what has been saved.
    pub(in crate::team) fn remove_all(&self, force: bool) -> Result<Vec<String>> {
        let Some(repository) = self.repository()? else { return Ok(Vec::new()) };
        if !repository.repo.common.exists() {
            let (top, home) = (repository.repo.common.display(), repository.repo.home.display());
            if repository.repo.home.exists() {
                refuse!("the repository in {top} is gone, so the worktrees in {home} may be all that is left of it"; "take what you need from there, and delete that folder");
            }
            return Ok(Vec::new());
        }
        repository.follow().or_log("follow the user's branch");
        let mut saved =
            repository.clear(&Vec::from_iter(repository.repo.places.iter().cloned()), force)?;
        repository.remove_spare()?;
        saved.extend(repository.remove_own_refs()?);
        let _holds_something_of_the_users = std::fs::remove_dir(&repository.repo.home);
        Ok(saved)
    }

    /// Removes the worktree of a member that could not start, unless it holds anything. Returns what
    /// the record is then to say of the repository.
    pub(in crate::team) fn discard(&self, member: &MemberName) -> Result<Option<Repo>> {
        let Some(repository) = self.repository()? else { return Ok(None) };
        let mut repo = repository.repo.clone();
        if repo.places.contains(member)
            && repository.clear(std::slice::from_ref(member), false).is_ok()
        {
            repo.places.remove(member);
            repo.hosts.remove(member);
            let is_only_the_teams_left = repo.places.len() == 1;
            if is_only_the_teams_left && self.remove_all(false).is_ok() {
                return Ok(None);
            }
        }
        Ok(Some(repo))
    }

    /// Frees the branches' names for the next run.
    pub(in crate::team) fn rename_branches(&self, team: &TeamName) -> Result<()> {
        let Some(repository) = self.repository()? else { return Ok(()) };
        for place in repository.repo.places_here() {
            if repository.git.commit(&full(&repository.branch(place)))?.is_some() {
                repository
                    .git
                    .rename_branch(&repository.branch(place), &branch_name(team, place))?;
            }
        }
        Ok(())
    }
}

impl Repository<'_> {
    fn clear(&self, places: &[MemberName], force: bool) -> Result<Vec<String>> {
        for place in places {
            // What was staged in a worktree that has been deleted is still with git.
            if self.git.has_worktree(&self.repo.worktree(place))? {
                self.git.register_worktree(&self.repo.worktree(place), &self.branch(place))?;
            }
        }
        let risks = in_parallel(places, |place| match self.at_risk(place, places) {
            Err(error) if error.is::<OutOfReach>() => self.out_of_reach(place, &error),
            risk => risk,
        });
        let risks: Vec<_> =
            places.iter().zip(risks.into_iter().collect::<Result<Vec<_>>>()?).collect();
        let endangered = risks.iter().filter(|(_, risk)| !risk.reasons.is_empty());
        let lines: String = endangered
            .map(|(place, risk)| format!("\n  {}: {}", self.branch(place), risk.reasons.join("; ")))
            .collect();
        if !lines.is_empty() && !force {
            refuse!(
                "nothing was removed, since this work is nowhere else:{lines}";
                "commit and merge it (`paneteam merge` takes the team's branch), or pass --force to save it under a ref and remove the rest"
            );
        }
        let (mut saved, mut reached) = (Vec::new(), Vec::new());
        for (place, mut risk) in risks {
            match self.far_worktree(place).filter(|_| risk.is_out_of_reach) {
                Some(far) => saved.extend((!risk.reasons.is_empty()).then(|| far.location())),
                None => reached.push(place),
            }
            if risk.has_files {
                let snapshot = self.snapshot(place)?;
                risk.commits
                    .retain(|commit| !self.git.contains(&snapshot, commit).unwrap_or(false));
                risk.commits.push(snapshot);
            }
            for commit in &risk.commits {
                saved.push(self.save(place, commit)?);
            }
        }
        for place in reached {
            saved.extend(match self.far_worktree(place) {
                Some(far) => far.remove()?,
                None => Vec::from_iter(self.remove_here(place)?),
            });
        }
        places.iter().try_for_each(|place| files::remove_file(&set_up_mark(self.repo, place)))?;
        Ok(saved)
    }

    /// Returns the folder that the member's ignored files are moved to, if it has made any.
    fn remove_here(&self, place: &MemberName) -> Result<Option<String>> {
        let (kept, mark) = (
            self.repo.home.with_added_extension("kept").join(place.as_str()),
            set_up_mark(self.repo, place),
        );
        let has_kept = self.checkout(place).move_made_files(&mark, Some(&self.repo.top), &kept)?;
        self.git.remove_worktree(&self.repo.worktree(place))?;
        files::remove_file(&unready_mark(self.repo, place))?;
        self.git.delete_branch(&self.branch(place))?;
        Ok(has_kept.then(|| kept.display().to_string()))
    }

    /// A worktree that was never made holds nothing.
    fn out_of_reach(&self, place: &MemberName, error: &anyhow::Error) -> Result<AtRisk> {
        let was_made = self.summary()?.member(place).worktree.base.is_some();
        let reasons = Vec::from_iter(was_made.then(|| format!("{error:#}, so it may hold work")));
        Ok(AtRisk { reasons, is_out_of_reach: true, ..AtRisk::default() })
    }

    /// Deletes the refs of the tasks that the user has, and returns those of all other tasks.
    fn remove_own_refs(&self) -> Result<Vec<String>> {
        let (prefix, mut delivered) = (self.own_refs() + "/tasks/", BTreeSet::new());
        self.team.store.each_task(|task| {
            delivered
                .extend((task.landing_stage() == Some(LandingStage::Delivered)).then_some(task.id));
        })?;
        let task_of = |name: &str| name[prefix.len()..].split_once('/')?.0.parse::<TaskId>().ok();
        let (mut needless, kept): (Vec<_>, Vec<_>) = (self.git.refs(&[&prefix])?.into_keys())
            .partition(|name| task_of(name).is_some_and(|id| delivered.contains(&id)));
        needless.push(self.last_set_ref());
        self.git
            .set_refs(&Vec::from_iter(needless.iter().map(|name| (name.as_str(), "", None))))?;
        // A team that is given worktrees again starts a new branch.
        self.team
            .store
            .append(&crate::model::Event::Followed { branch: Box::default() })
            .map(|()| kept)
    }

    /// Returns whether `base` has all that `tip` has changed since they forked, as after a squash.
    fn has_changes_of(&self, base: &str, tip: &str) -> Result<bool> {
        let Some(fork) = self.git.merge_base(base, tip)? else { return Ok(false) };
        self.git.holds(&self.git.read_commit(base)?.tree, &fork, tip)
    }

    /// `going` are the places that are removed with it.
    fn at_risk(&self, place: &MemberName, going: &[MemberName]) -> Result<AtRisk> {
        let (worktree, mut risk) = (self.worktree(place), AtRisk::default());
        let branch = full(&self.branch(place));
        // The branch of a worktree that was deleted on its host may still hold work.
        if let Checkout::There(far) = &worktree
            && !far.enter()?
            && far.prepare_repository()?
        {
            self.provide(place)?;
        }
        let mut tips = Vec::from_iter(self.git.commit(&branch)?);
        if worktree.is_checked_out()? {
            let inner = worktree.repositories_with_work()?;
            if !inner.is_empty() {
                refuse!("nothing was removed, since {} holds repositories whose work no ref can save: {}", worktree.describe(), named(&inner); "push or move them first");
            }
            let changes = worktree.changes()?.all();
            if let Some(what) = worktree.operation_in_progress()? {
                risk.reasons.push(format!("a {what} is unfinished"));
            }
            if !changes.is_empty() {
                risk.reasons.push(format!("not committed: {}", named(&changes)));
            }
            risk.has_files = !risk.reasons.is_empty();
            tips.extend(worktree.commit(&branch)?.into_iter().chain([worktree.head()?]));
            tips.dedup();
        } else if let Checkout::Here(worktree) = &worktree
            && worktree.dir().exists()
            && !self.git.has_worktree(worktree.dir())?
        {
            refuse!("nothing was removed, since git no longer knows {} as a worktree", worktree.dir().display(); "take what you need from there, and delete that folder");
        }
        // The team's branch answers for what has landed.
        let stays = |other: &&MemberName| **other == Repo::team() && *place != Repo::team();
        let ours = going.iter().filter(|other| !stays(other));
        let ours: Vec<_> = ours.map(|it| format!("--exclude={}", self.branch(it))).collect();
        let base = self.git.commit(&full(&self.repo.base))?;
        let start = self.summary()?.member(place).worktree.base;
        for tip in tips {
            let mut selection = vec![tip.as_str(), "--not"];
            selection.extend(ours.iter().map(String::as_str));
            selection.extend(["--branches", "--tags", "--remotes"]);
            selection.extend(start.as_deref().into_iter().chain(["--"]));
            if !self.git.log(&selection)?.is_empty()
                && !base.as_ref().map_or(Ok(false), |base| self.has_changes_of(base, &tip))?
            {
                // As `status` counts them, though a merge commit alone can hold work too.
                let plain = self.git.log(&[&["--no-merges"], &selection[..]].concat())?.len();
                risk.reasons.push(text::count(plain.max(1), "unmerged commit"));
                risk.commits.push(tip);
            }
        }
        Ok(risk)
    }
}
