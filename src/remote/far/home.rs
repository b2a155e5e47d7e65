//! Implements `Host` for an adapter on another host, by asking the member's runner at home.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::path::Path;
use std::sync::mpsc::Receiver;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

use super::folders::Folders;
use crate::agent::{Host, View};
use crate::model::MessageId;
use crate::os::files;
use crate::remote::frames::Writer;
use crate::remote::protocol::{Order, Question, ToFar, ToHome};

pub struct Home<'a> {
    pub folders: &'a Folders,
    pub writer: Writer,
    /// This closes with the link.
    pub messages: Receiver<ToFar>,
    /// The orders that have come while we waited for an answer.
    pub orders: RefCell<VecDeque<Order>>,
}

impl Home<'_> {
    pub fn next_order(&self) -> Option<Order> {
        let as_order = |message| if let ToFar::Order(order) = message { Some(order) } else { None };
        self.orders.borrow_mut().pop_front().or_else(|| self.messages.try_iter().find_map(as_order))
    }

    fn ask<T: DeserializeOwned>(&self, question: Question) -> Result<T> {
        self.writer.send(&ToHome::Question(question))?;
        loop {
            match self.messages.recv().context("the link to the team's home is lost")? {
                ToFar::Answer(answer) => return Ok(serde_json::from_value(answer?)?),
                ToFar::Order(order) => self.orders.borrow_mut().push_back(order),
                ToFar::Command(..) => {}
            }
        }
    }
}

impl Host for Home<'_> {
    fn briefing(&self) -> Result<String> {
        Ok(self.folders.localize(&self.ask::<String>(Question::Briefing)?))
    }

    /// Home has no say in a file that is in no worktree.
    fn request_edit(&self, file: &Path) -> Result<Option<String>> {
        let file = files::resolve(file);
        let Ok(within) = file.strip_prefix(self.folders.worktrees()) else { return Ok(None) };
        let refusal: Option<String> = self.ask(Question::RequestEdit(within.into()))?;
        Ok(refusal.map(|it| self.folders.localize(&it)))
    }

    fn before_command(&self, command: &str) -> Option<String> {
        self.ask(Question::BeforeCommand(command.into()))
            .unwrap_or_else(|error| Some(format!("The command was not run, since {error:#}.")))
    }

    /// No command here can reach the user's checkout, so there is no snapshot to take.
    fn after_command(&self) {}

    fn before_unseen_commands(&self) {}

    fn effect_of(&self, tool: &str, action: Option<&str>) -> Result<Option<String>> {
        self.ask(Question::EffectOf { tool: tool.into(), action: action.map(str::to_owned) })
    }

    fn send(&self, to: &str, text: &str) -> Result<bool> {
        self.ask(Question::Send { to: to.into(), text: text.into() })
    }

    fn has_finished_turn(&self, mail: &[MessageId]) -> bool {
        self.ask(Question::HasFinishedTurn(mail.to_vec())).unwrap_or_default()
    }

    fn mail_after(&self, known: MessageId) -> Option<MessageId> {
        self.ask(Question::MailAfter(known)).unwrap_or_default()
    }

    fn view_pane(&self) -> Option<View> {
        self.ask(Question::ViewPane).unwrap_or_default()
    }

    fn type_line(&self, line: &'static str) -> bool {
        self.ask(Question::TypeLine(line.into())).unwrap_or_default()
    }

    fn press_enter(&self) -> bool {
        self.ask(Question::PressEnter).unwrap_or_default()
    }

    fn press_escape(&self) -> bool {
        self.ask(Question::PressEscape).unwrap_or_default()
    }
}
