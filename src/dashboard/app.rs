//! Where the person is in the dashboard, and what it has to tell them. No I/O.

use anyhow::Result;
use crossterm::event::KeyEvent;

use super::action::Action;
use super::branch::Branch;
use super::form::Form;
use super::selection::{Item, Panel, Selection};
use crate::model::{MemberName, TaskId};
use crate::os::files::hint;
use crate::team::{MemberView, Scene};

pub struct App {
    pub panel: Panel,
    selections: [Selection; 4],
    /// How many lines the detail is scrolled: down from its top, or for a pane up from its end.
    pub scroll: usize,
    pub overlay: Option<Overlay>,
    /// Shown until the next key.
    pub notice: Option<Notice>,
    pub under_way: Vec<Action>,
    /// The last screen that was captured, with its escape codes.
    pub preview: Option<(MemberName, Option<String>)>,
    pub branch: Branch,
    pub toggle_key: Option<KeyEvent>,
}

pub enum Overlay {
    Help,
    Form(Form),
    Confirm { question: String, consequence: &'static str, action: Action },
}

pub enum Notice {
    Done(String),
    Refused { cause: String, hint: Option<String> },
}

#[derive(Debug, PartialEq)]
pub enum Effect {
    Quit,
    Start(Action),
}

impl App {
    pub fn new(scene: &Scene, toggle_key: Option<KeyEvent>) -> Self {
        Self {
            panel: Panel::Members,
            selections: Panel::ALL.map(|panel| Selection::at(panel, scene, 0)),
            scroll: 0,
            overlay: None,
            notice: None,
            under_way: Vec::new(),
            preview: None,
            branch: Branch::default(),
            toggle_key,
        }
    }

    pub fn selection(&self, panel: Panel) -> &Selection {
        &self.selections[panel as usize]
    }

    /// The item whose detail is shown.
    pub fn item(&self) -> Option<&Item> {
        self.selection(self.panel).item.as_ref()
    }

    pub fn select(&mut self, panel: Panel, row: usize, scene: &Scene) {
        (self.panel, self.scroll) = (panel, 0);
        self.selections[panel as usize] = Selection::at(panel, scene, row);
    }

    /// Takes in a scene that has changed.
    pub fn settle(&mut self, scene: &Scene) {
        for (panel, selection) in Panel::ALL.into_iter().zip(&mut self.selections) {
            // A list that was left at its top goes on showing what is newest or next.
            *selection = match panel != self.panel && selection.row == 0 {
                true => Selection::at(panel, scene, 0),
                false => selection.followed(panel, scene),
            };
        }
        if !self.panel.is_shown(scene) {
            (self.panel, self.scroll) = (Panel::Members, 0);
        }
    }

    /// The member that the selected item is about.
    pub fn member<'a>(&self, scene: &'a Scene) -> Option<&'a MemberView> {
        let named = |name: &str| scene.overview.members.iter().find(|it| it.name.is(name));
        match self.item()? {
            Item::Member(name) | Item::Prompt(name, _) => named(name.as_str()),
            Item::Task(id) => named(scene.tasks.get(id)?.task.owner()?),
            Item::Message(id) => {
                let message = &scene.mail.iter().find(|it| it.message.id == *id)?.message;
                named(&message.from.to_string()).or(named(message.to.as_str()))
            }
        }
    }

    /// The member whose pane is on show.
    pub fn previewed<'a>(&self, scene: &'a Scene) -> Option<&'a MemberView> {
        self.member(scene).filter(|_| self.panel == Panel::Members)
    }

    /// Returns whether it differs from the last.
    pub fn set_preview(&mut self, member: MemberName, screen: Option<String>) -> bool {
        let last = self.preview.replace((member, screen));
        last != self.preview
    }

    /// The tasks whose texts a screen of `rows` can show.
    pub fn tasks_in_sight(&self, scene: &Scene, rows: usize) -> Vec<TaskId> {
        let first = self.selection(Panel::Tasks).row.saturating_sub(rows);
        let listed = scene.order.iter().copied().skip(first).take(2 * rows);
        listed.chain(scene.overview.members.iter().filter_map(|it| it.task)).collect()
    }

    pub fn finish(&mut self, action: &Action, result: &Result<String>) {
        if let Some(place) = self.under_way.iter().position(|it| it == action) {
            self.under_way.remove(place);
        }
        self.notice = match result {
            Ok(news) => (!news.is_empty()).then(|| Notice::Done(news.clone())),
            Err(error) => Some(Notice::Refused {
                cause: format!("{error:#}"),
                hint: hint(error).map(str::to_owned),
            }),
        };
    }
}
