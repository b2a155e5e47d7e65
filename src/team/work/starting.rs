//! Starting a task: the member's worktree gets all that has landed, so also what the task waited for.

use anyhow::Result;

use super::Site;
use crate::model::{AgentKind, MemberSpec};
use crate::team::Team;

impl Team {
    /// Returns what the caller has to know before it starts on a task.
    pub(in crate::team) fn ready_worktree(&self) -> Result<Option<String>> {
        let Some((site, member)) = self.own_site()? else {
            return Ok(self.pointer_for(&self.caller));
        };
        let (worktree, tip) = (site.checkout(&member.name), site.tip_of(&site.team_branch())?);
        site.provide(&member.name)?;
        worktree.recover()?;
        let is_on_track = worktree.under_way()?.is_none()
            && worktree.branch()? == Some(site.branch(&member.name));
        if member.agent == AgentKind::Exec {
            // A command cannot be told to tidy up, and must not run on the leavings of its last task.
            let is_ready = is_on_track
                && site.uncommitted(member)?.is_empty()
                && site.bring_in(member, &tip)?.is_none();
            let saved = (!is_ready).then(|| site.start_over(&member.name, &tip)).transpose()?;
            return Ok(
                saved.map(|saved| format!("What was left in the worktree is saved as {saved}"))
            );
        }
        let trouble = match is_on_track {
            true => site.bring_in(member, &tip)?,
            false => Some((
                "it is on another branch, or in the middle of a merge or a rebase".to_owned(),
                format!(
                    "finish that, and run `git merge {}` on your own branch",
                    site.team_branch()
                ),
            )),
        };
        Ok(trouble.map(|(why, remedy)| {
            format!("Your worktree lacks the team's latest work, since {why}. Before you start: {remedy}.")
        }))
    }

    /// Gives the caller's worktree what has landed, if that takes no merge and is in nobody's way.
    pub(in crate::team) fn freshen_worktree(&self) -> Result<()> {
        let Some((site, member)) = self.own_site()? else { return Ok(()) };
        let (worktree, tip) = (site.checkout(&member.name), site.tip_of(&site.team_branch())?);
        worktree.recover()?;
        let (head, is_its_own) =
            (worktree.head()?, worktree.branch()? == Some(site.branch(&member.name)));
        if head != tip
            && is_its_own
            && worktree.under_way()?.is_none()
            && site.git.contains(&tip, &head)?
        {
            worktree.absorb(&tip, "")?;
        }
        Ok(())
    }

    fn own_site(&self) -> Result<Option<(Site<'_>, &MemberSpec)>> {
        let member = self.spec().find(&self.caller).filter(|member| self.has_worktree(member));
        member.map_or(Ok(None), |member| Ok(self.site()?.zip(Some(member))))
    }
}
