//! The dashboard's lists, and the selected row of each. A selection holds on to its item, not to
//! its place, so a row that moves or goes never turns a key on something else.

use crate::model::{MemberName, MessageId, TaskId};
use crate::team::Scene;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Panel {
    Members,
    Prompts,
    Tasks,
    Mail,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Item {
    Member(MemberName),
    Prompt(MemberName, String),
    Task(TaskId),
    Message(MessageId),
}

#[derive(Debug, Default)]
pub struct Selection {
    pub row: usize,
    pub item: Option<Item>,
}

impl Panel {
    pub const ALL: [Self; 4] = [Self::Members, Self::Prompts, Self::Tasks, Self::Mail];

    pub fn len(self, scene: &Scene) -> usize {
        match self {
            Self::Members => scene.overview.members.len(),
            Self::Prompts => scene.prompts().count(),
            Self::Tasks => scene.order.len(),
            Self::Mail => scene.mail.len(),
        }
    }

    pub fn is_shown(self, scene: &Scene) -> bool {
        self != Self::Prompts || self.len(scene) > 0
    }

    fn item(self, scene: &Scene, row: usize) -> Option<Item> {
        Some(match self {
            Self::Members => Item::Member(scene.overview.members.get(row)?.name.clone()),
            Self::Prompts => {
                let (member, prompt) = scene.prompts().nth(row)?;
                Item::Prompt(member.clone(), prompt.id.clone())
            }
            Self::Tasks => Item::Task(*scene.order.get(row)?),
            Self::Mail => Item::Message(scene.mail.get(row)?.message.id),
        })
    }
}

impl Selection {
    /// The row nearest to `row`.
    pub fn at(panel: Panel, scene: &Scene, row: usize) -> Self {
        let row = row.min(panel.len(scene).saturating_sub(1));
        Self { row, item: panel.item(scene, row) }
    }

    /// Where the item is now. If it has gone its neighbour takes over, but never a prompt: the
    /// answer that the person is about to give is for the one that they have read.
    pub fn followed(&self, panel: Panel, scene: &Scene) -> Self {
        let found = (0..panel.len(scene)).find(|&row| panel.item(scene, row) == self.item);
        match found {
            None if panel == Panel::Prompts => Self::default(),
            row => Self::at(panel, scene, row.unwrap_or(self.row)),
        }
    }
}
