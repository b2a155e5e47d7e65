//! [`App`] holds the dashboard's state: what is selected, open and being reported. It does no I/O.

use anyhow::Result;
use crossterm::event::KeyEvent;

use super::branch_cache::BranchCache;
use super::change_list::ChangeList;
use super::diff_loader::DiffCache;
use super::form::Form;
use super::selection::{Item, Panel, Selection};
use crate::actions::Action;
use crate::actions::MergeCheck;
use crate::model::{MemberName, State, TaskId};
use crate::os::hint;
use crate::team::{MemberView, TaskView, TeamView};

#[derive(Default)]
pub struct App {
    pub panel: Panel,
    selections: [Selection; 4],
    /// The detail is scrolled by this many lines: down from its top, or for a pane up from its end.
    pub scroll: usize,
    pub extent: Extent,
    /// The review screen is shown in place of the four lists.
    pub is_reviewing: bool,
    pub changes: ChangeList,
    pub diff: DiffCache,
    /// The selected change's texts stand in full above its diff.
    pub shows_full_texts: bool,
    pub overlay: Option<Overlay>,
    /// A notice stays until the next key.
    pub notice: Option<Notice>,
    pub in_progress: Vec<Action>,
    /// This is the last screen that was captured, with its escape codes.
    pub preview: Option<(MemberName, Option<String>)>,
    pub branch: BranchCache,
    pub toggle_key: Option<KeyEvent>,
}

/// This is the size of the detail or the diff in the last frame, in rows.
#[derive(Debug, Clone, Copy, Default)]
pub struct Extent {
    pub max_scroll: usize,
    pub height: usize,
    /// The task's texts take the rows above this one.
    pub diff_start: usize,
}

pub enum Overlay {
    Help,
    Form(Form),
    /// The question before a merge takes its place once the check has passed.
    CheckingMerge,
    Confirm {
        question: String,
        consequence: String,
        action: Action,
    },
}

pub enum Notice {
    Done(String),
    Refused { cause: String, hint: Option<String> },
}

#[derive(Debug, PartialEq)]
pub enum Effect {
    Quit,
    Start(Action),
    CheckMerge,
}

impl App {
    pub fn new(team_view: &TeamView, toggle_key: Option<KeyEvent>) -> Self {
        let selections = Panel::ALL.map(|panel| Selection::at(panel, team_view, 0));
        Self { selections, toggle_key, ..Self::default() }
    }

    pub fn selection(&self, panel: Panel) -> &Selection {
        &self.selections[panel as usize]
    }

    /// Returns the item whose detail is shown.
    pub fn item(&self) -> Option<&Item> {
        let selection =
            if self.is_reviewing { &self.changes.selection } else { self.selection(self.panel) };
        selection.item.as_ref()
    }

    pub fn task<'a>(&self, team_view: &'a TeamView) -> Option<&'a TaskView> {
        let Item::Task(id) = self.item()? else { return None };
        team_view.tasks.get(id)
    }

    /// Returns whether a verdict on this task is being carried out.
    pub fn is_busy(&self, task: TaskId) -> bool {
        self.in_progress.iter().any(|it| it.judged_task() == Some(task))
    }

    /// Opens the review screen at the selected task, or else at the first change.
    pub fn open_review(&mut self, team_view: &TeamView) {
        let task = self.task(team_view).map(|it| it.task.id);
        self.search("", team_view);
        self.select_change(task.and_then(|id| self.changes.row_of(id)).unwrap_or(0));
        self.is_reviewing = true;
    }

    pub fn select_change(&mut self, row: usize) {
        self.changes.select(row);
        self.scroll = 0;
    }

    pub fn select_next_waiting(&mut self) {
        if self.is_reviewing
            && let Some(row) = self.changes.next_waiting(|id| self.is_busy(id))
        {
            self.select_change(row);
        }
    }

    /// Lists only the changes that match. A new search selects its first match.
    pub fn search(&mut self, words: &str, team_view: &TeamView) {
        let is_new = words != self.changes.search;
        words.clone_into(&mut self.changes.search);
        self.changes.update(team_view);
        if is_new && !words.is_empty() {
            self.select_change(0);
        }
    }

    /// Returns the action of the pause key: for the selected member, or else for the whole team.
    pub fn pause_action(&self, team_view: &TeamView) -> Action {
        let member = self.previewed_member(team_view);
        let (name, members) = (member.map(|it| it.name.clone()), &team_view.overview.members);
        let can_work =
            |it: &MemberView| !it.paused && it.agent.has_pane() && it.state != State::Stopped;
        let is_paused = match member {
            Some(member) => member.paused,
            None => members.iter().any(|it| it.paused) && !members.iter().any(can_work),
        };
        if is_paused { Action::Resume(name) } else { Action::Pause(name) }
    }

    pub fn select(&mut self, panel: Panel, row: usize, team_view: &TeamView) {
        (self.panel, self.scroll) = (panel, 0);
        self.selections[panel as usize] = Selection::at(panel, team_view, row);
    }

    /// Call this whenever the scene has changed.
    pub fn update_selections(&mut self, team_view: &TeamView) {
        for (panel, selection) in Panel::ALL.into_iter().zip(&mut self.selections) {
            // A list that was left at its top goes on showing what is newest or next.
            *selection = match panel != self.panel && selection.row == 0 {
                true => Selection::at(panel, team_view, 0),
                false => selection.after_change(panel, team_view),
            };
        }
        let shown = self.item().cloned();
        if !self.panel.is_shown(team_view) {
            self.panel = Panel::Members;
        }
        if self.is_reviewing {
            self.changes.update(team_view);
        }
        if self.item() != shown.as_ref() {
            self.scroll = 0;
        }
    }

    /// Returns the member that the selected item is about.
    pub fn member<'a>(&self, team_view: &'a TeamView) -> Option<&'a MemberView> {
        let named = |name: &str| team_view.overview.members.iter().find(|it| it.name.is(name));
        match self.item()? {
            Item::Member(name) | Item::Prompt(name, _) => named(name.as_str()),
            Item::Task(id) => named(team_view.tasks.get(id)?.task.owner()?),
            Item::Message(id) => {
                let message = &team_view.mail.iter().find(|it| it.message.id == *id)?.message;
                named(&message.from.to_string()).or(named(message.to.as_str()))
            }
        }
    }

    pub fn previewed_member<'a>(&self, team_view: &'a TeamView) -> Option<&'a MemberView> {
        self.member(team_view).filter(|_| self.panel == Panel::Members && !self.is_reviewing)
    }

    /// Returns whether the screen differs from the last one.
    pub fn set_preview(&mut self, member: MemberName, screen: Option<String>) -> bool {
        let last = self.preview.replace((member, screen));
        last != self.preview
    }

    /// Returns the tasks whose texts may be visible on a screen of this many rows.
    pub fn visible_tasks(&self, team_view: &TeamView, rows: usize) -> Vec<TaskId> {
        if self.is_reviewing {
            let first = self.changes.selection.row.saturating_sub(rows);
            return self
                .changes
                .rows
                .iter()
                .skip(first)
                .take(2 * rows)
                .map(|(id, _)| *id)
                .collect();
        }
        let first = self.selection(Panel::Tasks).row.saturating_sub(rows);
        let listed = team_view.order.iter().copied().skip(first).take(2 * rows);
        listed.chain(team_view.overview.members.iter().filter_map(|it| it.task)).collect()
    }

    /// The person can go on to the next change while a verdict is carried out.
    pub fn start(&mut self, action: &Action) {
        self.in_progress.push(action.clone());
        if action.judged_task().is_some_and(|id| self.changes.selected() == Some(id)) {
            self.select_next_waiting();
        }
    }

    pub fn finish(&mut self, action: &Action, result: &Result<String>) {
        if let Some(place) = self.in_progress.iter().position(|it| it == action) {
            self.in_progress.remove(place);
        }
        match result {
            // Several verdicts may end together, and a success must not hide another's refusal.
            Ok(_) if matches!(self.notice, Some(Notice::Refused { .. })) => {}
            Ok(text) => self.notice = (!text.is_empty()).then(|| Notice::Done(text.clone())),
            Err(error) => self.show_error(error),
        }
    }

    /// Does nothing if the person has stopped waiting for the check.
    pub fn finish_merge_check(&mut self, check: Result<MergeCheck>) {
        if self.overlay.take_if(|it| matches!(it, Overlay::CheckingMerge)).is_none() {
            return;
        }
        match check {
            Ok(check) => {
                self.overlay = Some(Overlay::Confirm {
                    question: format!("Merge into {}?", check.into),
                    consequence: check.summary.clone(),
                    action: Action::Merge(check),
                });
            }
            Err(error) => self.show_error(&error),
        }
    }

    pub fn show_error(&mut self, error: &anyhow::Error) {
        let (cause, hint) = (format!("{error:#}"), hint(error).map(str::to_owned));
        self.notice = Some(Notice::Refused { cause, hint });
    }
}
