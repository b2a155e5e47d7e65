//! Listing members' permission prompts, and answering them from outside their panes.

use std::time::Duration;

use anyhow::Result;

use super::Members;
use crate::model::{Approval, Event, MemberName, Prompt, PromptAnswer, limits, refuse, text};
use crate::team::handle::Relation;
use crate::{agent, os};

impl Members<'_> {
    pub fn prompts(&self, member: &MemberName) -> Vec<Prompt> {
        self.team.live_status(member).map(|status| status.prompts).unwrap_or_default()
    }

    /// Answers the prompt `id`, or with `None` the member's only one. Returns the member, the prompt,
    /// and the approval that has been recorded for later calls.
    pub fn answer_prompt(
        &self,
        name: &str,
        id: Option<&str>,
        answer: &PromptAnswer,
    ) -> Result<(MemberName, Prompt, Option<Approval>)> {
        let allow = answer.allows();
        self.team.require_user(if allow { "approve" } else { "deny" })?;
        if let Relation::OtherTeam(member) = &self.team.relation {
            refuse!("{member} cannot answer a permission prompt"; "ask the user to do it");
        }
        let spec = self.team.spec().member(name)?;
        agent::check_answers_prompts(spec)?;
        let (member, reason) = (&spec.name, checked_reason(answer)?);
        let mut prompts = self.prompts(member);
        prompts.retain(|prompt| id.is_none_or(|id| prompt.id.eq_ignore_ascii_case(id)));
        let prompt = match (prompts.pop(), id) {
            (None, Some(id)) => {
                refuse!("{member}'s prompt {} is not open", text::line(id, 40); "it may have been answered; see `paneteam prompts`")
            }
            (None, None) => {
                refuse!("{member} has no permission prompt open"; "see `paneteam status`")
            }
            (Some(_), _) if !prompts.is_empty() => {
                refuse!("{member} has several prompts open"; "name one from `paneteam prompts`")
            }
            (Some(prompt), _) if prompt.is_question && allow => {
                refuse!("{member} asks for more than a yes"; "answer in its pane: `paneteam focus {member}`")
            }
            (Some(prompt), _) => prompt,
        };
        let always = match (answer, Approval::of(&prompt)) {
            (PromptAnswer::ApproveAlways, None) => {
                refuse!("{member}'s prompt names no command or file for --always to cover"; "approve it once: `paneteam approve {member} {}`", prompt.id)
            }
            (PromptAnswer::ApproveAlways, approval) => approval,
            _ => None,
        };
        let (request, call) = (prompt.id.clone(), prompt.line(200));
        let decision = Event::Decision {
            member: member.clone(),
            request,
            call,
            allow,
            reason,
            always: always.clone(),
        };
        self.team.store.change(|change| {
            // The prompt stays open until the runner has passed the first answer on.
            if change.summary()?.member(member).decided.contains(&prompt.id) {
                refuse!("{member}'s prompt {} has been answered already", prompt.id; "see the answer with `paneteam log`");
            }
            change.record(decision.clone());
            Ok(())
        })?;
        self.team.store.wake(member);
        let closed = || (!self.prompts(member).contains(&prompt)).then_some(());
        if os::poll(Duration::from_secs(10), closed).is_none() {
            refuse!("{member}'s runner has not passed the answer on"; "answer in its pane: `paneteam focus {member}`");
        }
        Ok((member.clone(), prompt, always))
    }
}

fn checked_reason(answer: &PromptAnswer) -> Result<Option<String>> {
    let PromptAnswer::Deny { reason: Some(reason) } = answer else { return Ok(None) };
    if reason.trim().is_empty() {
        refuse!("the reason is empty"; "say what the member should do instead, or leave out --reason");
    }
    limits::check_size("the reason", reason.len())?;
    Ok(Some(reason.clone()))
}
