//! The review screen's list: the changes that match the search, and the one that is selected.

use super::selection::{Item, Selection};
use crate::model::TaskId;
use crate::team::{ChangeGroup, TeamView};

#[derive(Default)]
pub struct ChangeList {
    pub rows: Vec<(TaskId, ChangeGroup)>,
    pub selection: Selection,
    pub search: String,
}

impl ChangeList {
    pub fn selected(&self) -> Option<TaskId> {
        self.rows.get(self.selection.row).map(|(id, _)| *id)
    }

    /// Selects `row`, or the last row if the list is shorter.
    pub fn select(&mut self, row: usize) {
        self.selection.row = row.min(self.rows.len().saturating_sub(1));
        self.selection.item = self.selected().map(Item::Task);
    }

    pub fn row_of(&self, task: TaskId) -> Option<usize> {
        self.rows.iter().position(|(id, _)| *id == task)
    }

    /// Lists the changes anew. The selection stays with its task, or else in its row.
    pub fn update(&mut self, team_view: &TeamView) {
        let (selected, search) = (self.selected(), self.search.to_lowercase());
        self.rows = team_view.changes_with(&search).collect();
        self.select(selected.and_then(|id| self.row_of(id)).unwrap_or(self.selection.row));
    }

    /// Returns the row to go to after a verdict: the next change that waits for a verdict, or else the
    /// next below that waits for the user in another way. Busy tasks have had their verdict already.
    pub fn next_waiting(&self, is_busy: impl Fn(TaskId) -> bool) -> Option<usize> {
        let (above, below) = (0..self.selection.row, self.selection.row + 1..self.rows.len());
        let is_free = |row: &usize| !is_busy(self.rows[*row].0);
        let group = |row: &usize| self.rows[*row].1;
        let mut others = below.clone().chain(above).filter(is_free);
        others
            .find(|row| group(row) == ChangeGroup::ToReview)
            .or_else(|| below.filter(is_free).find(|row| group(row).waits_for_user()))
    }
}
