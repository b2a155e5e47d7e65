//! Completing a task: the member's commits go into the team's branch, once the gates have passed on
//! the merge of the two. Until that one step the team's branch is as it was.
//!
//! One member lands at a time, gates and all, so that what was tested is what lands.

use std::fs::File;
use std::path::PathBuf;

use anyhow::Result;

use super::{Site, full, named};
use crate::git::{Git, Merge, Obstacle};
use crate::model::{AgentKind, Event, MemberName, MemberSpec, Repo, Task, refuse};
use crate::os::files::{self, At};
use crate::team::Team;

impl Team {
    /// Runs `vet` on `member`'s work as it would be merged, and then merges it.
    pub(in crate::team) fn land(
        &self,
        member: &MemberName,
        task: &Task,
        vet: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let (Some(site), Some(member)) = (self.site()?, self.spec().find(member)) else {
            return vet();
        };
        let landed = match self.has_worktree(member) {
            true => site.land(member, task, vet)?,
            false => site.land_shared(member, task, vet)?,
        };
        let event = |commit| Event::Landed { member: member.name.clone(), task: task.id, commit };
        landed.map(event).iter().try_for_each(|event| self.store.append(event))
    }
}

impl Site<'_> {
    fn land(
        &self,
        member: &MemberSpec,
        task: &Task,
        vet: impl FnOnce() -> Result<()>,
    ) -> Result<Option<String>> {
        let (worktree, stays_open) =
            (self.checkout(&member.name), format!("{} stays open", task.title()));
        self.provide(&member.name)?;
        worktree.recover()?;
        self.require_committed(member, &worktree, &stays_open)?;
        if self.git.contains(&self.tip_of(&self.team_branch())?, &worktree.head()?)? {
            return vet().map(|()| None);
        }
        let _turn = self.take_turn()?;
        let tip = self.tip_of(&self.team_branch())?;
        if let Some((trouble, remedy)) = self.bring_in(member, &tip)? {
            refuse!("{stays_open}, since {trouble}"; "{remedy}, and complete the task again");
        }
        let merged = worktree.head()?;
        let marked = worktree.with_new_markers(&tip)?;
        if !marked.is_empty() {
            refuse!("{stays_open}, since conflict markers are committed in {}", named(&marked); "keep what each side needs, commit, and complete the task again");
        }
        vet()?;
        self.advance(&tip, &merged).map(|()| Some(merged))
    }

    /// A member in the user's checkout commits to the user's branch, which those in worktrees lack.
    fn land_shared(
        &self,
        member: &MemberSpec,
        task: &Task,
        vet: impl FnOnce() -> Result<()>,
    ) -> Result<Option<String>> {
        if !member.folder.starts_with(&self.repo.top) {
            return vet().map(|()| None);
        }
        let (is_awaited, title) = (!task.blocks.is_empty(), task.title());
        let held = self.team.store.holds().holders.remove(&member.name).unwrap_or_default().files;
        if is_awaited && !held.is_empty() {
            let mut edited = self.git.changes()?.all();
            edited.retain(|file| {
                held.iter().any(|held| self.repo.top.join(file) == std::path::Path::new(held))
            });
            if !edited.is_empty() {
                refuse!(
                    "{title} stays open, since the tasks that wait for it would lack the changes to {}", named(&edited);
                    "commit those files, and complete the task again"
                );
            }
        }
        vet()?;
        let Some(base) = self.git.commit(&full(&self.repo.base))? else { return Ok(None) };
        let _turn = self.take_turn()?;
        let (tip, branch) = (self.tip_of(&self.team_branch())?, self.team_branch());
        match self.git.merge(&tip, &base, &format!("Merge {} into {branch}", self.repo.base))? {
            Merge::Clean(merged) if merged != tip => {
                self.advance(&tip, &merged).map(|()| Some(merged))
            }
            Merge::Conflict { files, .. } if is_awaited => refuse!(
                "{title} stays open, since {} conflicts with the team's branch in {}", self.repo.base, named(&files);
                "run `git merge {branch}`, keep what both sides need, commit, and complete the task again"
            ),
            _ => Ok(None),
        }
    }

    /// Merges `tip` into the member's worktree. If it cannot, returns why, and what the member is to do.
    pub(super) fn bring_in(
        &self,
        member: &MemberSpec,
        tip: &str,
    ) -> Result<Option<(String, String)>> {
        let (worktree, branch) = (self.checkout(&member.name), self.team_branch());
        let message = format!("Merge {branch} into {}", self.branch(&member.name));
        let merge = format!("run `git merge {branch}` in {}", worktree.dir().display());
        Ok(match worktree.absorb(tip, &message)? {
            None => None,
            Some(Obstacle::Uncommitted(files)) => Some((
                format!(
                    "the team's work would overwrite what is not committed in {}",
                    named(&files)
                ),
                format!("commit or remove that, {merge}"),
            )),
            Some(Obstacle::Conflict(files)) => {
                let is_laid_out =
                    member.agent != AgentKind::Exec && worktree.lay_out_conflict(tip, &message)?;
                let start = if is_laid_out {
                    "both sides are in those files, between conflict markers:"
                } else {
                    &format!("{merge},")
                };
                Some((
                    format!(
                        "{}'s commits conflict with the team's branch in {}",
                        member.name,
                        named(&files)
                    ),
                    format!("{start} keep what each side needs, commit"),
                ))
            }
        })
    }

    fn require_committed(
        &self,
        member: &MemberSpec,
        worktree: &Git,
        stays_open: &str,
    ) -> Result<()> {
        let (branch, dir) = (self.branch(&member.name), worktree.dir().display());
        if let Some(what) = worktree.under_way()? {
            refuse!("{stays_open}, since a {what} is unfinished in {dir}"; "finish it and commit, and complete the task again");
        }
        if worktree.branch()?.as_ref() != Some(&branch) {
            refuse!("{stays_open}, since {dir} is not on {branch}"; "switch back to that branch, merge your commits into it, and complete the task again");
        }
        let files = self.uncommitted(member)?;
        if !files.is_empty() {
            refuse!("{stays_open}, since these are not committed: {}", named(&files); "commit them, or remove or ignore what is not wanted, and complete the task again");
        }
        Ok(())
    }

    /// A member that has not asked for its worktree only runs things, which may leave new files about.
    pub(super) fn uncommitted(&self, member: &MemberSpec) -> Result<Vec<PathBuf>> {
        let changes = self.checkout(&member.name).changes()?;
        Ok(if member.worktree.is_some() { changes.all() } else { changes.tracked })
    }

    /// Takes the user's new commits into the team's branch, if that has nothing else.
    pub(super) fn follow_base(&self) -> Result<()> {
        let (tip, base) =
            (self.tip_of(&self.team_branch())?, self.git.commit(&full(&self.repo.base))?);
        match base.filter(|base| *base != tip) {
            // Not while a member lands, which may take as long as its gates.
            Some(base) if self.git.contains(&base, &tip)? => {
                let turn = self.turn_file()?;
                turn.try_lock().map_or(Ok(()), |()| self.advance(&tip, &base))
            }
            _ => Ok(()),
        }
    }

    fn advance(&self, from: &str, to: &str) -> Result<()> {
        self.git.set_ref(&full(&self.team_branch()), to, from)?;
        self.show_team(to)
    }

    /// Brings the team's checkout to `tip`, if there is such a checkout.
    pub(super) fn show_team(&self, tip: &str) -> Result<()> {
        let (place, checkout) = (Repo::team(), self.checkout(&Repo::team()));
        if !checkout.is_filled() {
            let has_reader = self.team.names().any(|name| self.team.pointer_for(name).is_some());
            return has_reader.then(|| self.provide(&place)).transpose().map(drop);
        }
        checkout.recover()?;
        let is_untouched = checkout.branch()?.is_none()
            && self.git.contains(tip, &checkout.head()?)?
            && checkout.changes()?.tracked.is_empty();
        match is_untouched && checkout.absorb(tip, "")?.is_none() {
            true => Ok(()),
            false => self.start_over(&place, tip).map(drop),
        }
    }

    /// Saves all that the worktree holds, and makes it a clean checkout of `tip`. Returns the ref.
    pub(super) fn start_over(&self, place: &MemberName, tip: &str) -> Result<String> {
        let worktree = self.checkout(place);
        let saved =
            self.save(place, &worktree.snapshot(&format!("What {place}'s worktree held"))?)?;
        worktree.overwrite(
            Some(self.branch(place)).filter(|_| *place != Repo::team()).as_deref(),
            tip,
        )?;
        Ok(saved)
    }

    pub(super) fn take_turn(&self) -> Result<File> {
        let turn = self.turn_file()?;
        turn.lock().at("lock", self.team.store.state_dir()).map(|()| turn)
    }

    fn turn_file(&self) -> Result<File> {
        files::open(&self.team.store.state_dir().join("landing.lock"))
    }
}
