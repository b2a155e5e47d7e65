//! Lists all that waits for the user in one team, the most urgent first.

use super::{ChangeGroup, MemberView, TeamView};
use crate::model::{Need, Prompt, State, TaskId};

pub enum Waiting<'a> {
    Permission(&'a MemberView, &'a Prompt),
    /// The member has ended its turn with this question.
    Question(&'a MemberView, &'a str),
    /// The member waits at something else, such as a dialog in its pane or a usage limit.
    Member(&'a MemberView),
    FailedMember(&'a MemberView),
    /// Only `up` will start some of the members again.
    Recovery,
    Review(TaskId),
    /// The task has failed, cannot land, conflicts with the user's branch, or is left out.
    Stuck(TaskId),
    /// This stands for all of the user's unread mail.
    Mail,
    /// So many tasks have landed that the user does not have yet.
    Merge(usize),
}

impl TeamView {
    pub fn waiting(&self) -> Vec<Waiting<'_>> {
        let overview = &self.overview;
        let mut members = Vec::from_iter(&overview.members);
        // A new need goes below the older ones, so that nothing moves under the user's finger.
        members.sort_by_key(|member| member.since);
        let mut all = Vec::from_iter(members.into_iter().flat_map(of_member));
        let has_died = |it: &MemberView| matches!(it.state, State::Crashed | State::Exited);
        if overview.needs_recovery && overview.members.iter().any(has_died) {
            all.push(Waiting::Recovery);
        }
        all.extend(self.changes.iter().map_while(|&(id, group)| match group {
            ChangeGroup::ToReview => Some(Waiting::Review(id)),
            ChangeGroup::Stuck => Some(Waiting::Stuck(id)),
            _ => None,
        }));
        all.extend((overview.unread > 0).then_some(Waiting::Mail));
        let landed = overview.landing.landed.len();
        all.extend((landed > 0).then_some(Waiting::Merge(landed)));
        all
    }
}

fn of_member(member: &MemberView) -> Vec<Waiting<'_>> {
    match (member.need, &member.question) {
        _ if !member.prompts.is_empty() => {
            member.prompts.iter().map(|prompt| Waiting::Permission(member, prompt)).collect()
        }
        (Some(Need::Failure), _) if member.state == State::Failed => {
            vec![Waiting::FailedMember(member)]
        }
        (Some(_), _) => vec![Waiting::Member(member)],
        (None, Some(question)) => vec![Waiting::Question(member, question)],
        (None, None) => Vec::new(),
    }
}
