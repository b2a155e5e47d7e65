//! Starting a task: the member's worktree gets all that has landed, so also what the task waited for.

use anyhow::Result;

use super::Site;
use super::worktree::Trouble;
use crate::model::{AgentKind, MemberSpec, TaskId};
use crate::team::Team;

impl Team {
    /// Returns what the caller has to know before it starts on the task.
    pub(in crate::team) fn ready_worktree(&self, task: TaskId) -> Result<Option<String>> {
        let Some((site, member)) = self.own_site()? else {
            return Ok(self.pointer_for(&self.caller));
        };
        site.enter(&member.name)?;
        site.follow_base()?;
        let note = match member.agent {
            AgentKind::Exec => site.ready_for_command(member)?,
            _ => site.ready_for_agent(member)?,
        };
        let waited_for = self.task(task).map(|found| found.waited_for).unwrap_or_default();
        Ok(note
            .into_iter()
            .chain(site.caveat(&waited_for)?)
            .reduce(|first, next| first + " " + &next))
    }

    /// Gives the caller's worktree what has landed, if that takes no merge and is in nobody's way.
    pub(in crate::team) fn freshen_worktree(&self) -> Result<()> {
        let Some((site, member)) = self.own_site()? else { return Ok(()) };
        let (head, tip) = (site.enter(&member.name)?.head()?, site.tip()?);
        if head != tip && site.detour(&member.name)?.is_none() && site.git.contains(&tip, &head)? {
            site.bring_in(member, &tip)?;
        }
        Ok(())
    }

    fn own_site(&self) -> Result<Option<(Site<'_>, &MemberSpec)>> {
        let Some(member) = self.caller_with_worktree() else { return Ok(None) };
        Ok(self.site()?.map(|site| (site, member)))
    }
}

impl Site<'_> {
    /// A command cannot be told to tidy up, and must not run on the leavings of its last task.
    fn ready_for_command(&self, member: &MemberSpec) -> Result<Option<String>> {
        let tip = self.tip()?;
        if self.untidiness(member)?.is_none()
            && self.git.contains(&tip, &self.checkout(&member.name).head()?)?
            && self.bring_in(member, &tip)?.is_none()
        {
            return Ok(None);
        }
        Ok(Some(format!(
            "What was left in the worktree is saved as {}.",
            self.start_over(&member.name, &tip)?
        )))
    }

    fn ready_for_agent(&self, member: &MemberSpec) -> Result<Option<String>> {
        let trouble = match self.detour(&member.name)? {
            None => self.bring_in(member, &self.tip()?)?,
            Some(Trouble { why, remedy }) => {
                Some(Trouble::new(why, format!("{remedy}, run `git merge {}`", self.team_branch())))
            }
        };
        Ok(trouble.map(|Trouble { why, remedy }| {
            format!("Your worktree lacks the team's latest work, since {why}. Before you start: {remedy}.")
        }))
    }
}
