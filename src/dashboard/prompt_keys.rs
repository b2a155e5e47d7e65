//! These keys answer the permission prompt that is shown.

use super::app::{App, Effect, Overlay};
use super::form::Form;
use super::selection::Item;
use crate::actions::Action;
use crate::model::{Approval, PromptAnswer};
use crate::team::TeamView;

impl App {
    /// `letter` is `y`, `n`, or their capital, which opens a question or a form first.
    pub(super) fn prompt_command(&mut self, letter: char, team_view: &TeamView) -> Option<Effect> {
        let Item::Prompt(member, id) = self.item()?.clone() else { return None };
        let is_answered =
            |it: &Action| matches!(it, Action::Decide { prompt, .. } if *prompt == id);
        if self.in_progress.iter().any(is_answered) {
            return None;
        }
        let decide = |answer| Action::Decide { member: member.clone(), prompt: id.clone(), answer };
        self.overlay = Some(match letter {
            'y' => return Some(Effect::Start(decide(PromptAnswer::Approve))),
            'n' => return Some(Effect::Start(decide(PromptAnswer::Deny { reason: None }))),
            'N' => Overlay::Form(Form::denying(member, id, team_view)),
            _ => {
                let (_, prompt) = team_view.prompts().find(|(_, prompt)| prompt.id == id)?;
                let action = decide(PromptAnswer::ApproveAlways);
                // With no approval the action is refused, and says why.
                let Some(approval) = Approval::of(prompt) else {
                    return Some(Effect::Start(action));
                };
                let consequence = format!("{}\n{}", prompt.line(200), approval.describe(&member));
                Overlay::Confirm { question: "Always approve this?".into(), consequence, action }
            }
        });
        None
    }
}
