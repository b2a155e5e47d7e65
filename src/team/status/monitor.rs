//! A live view of a team, for a screen. It marks no mail as delivered, and its cost depends on what
//! has changed and what is shown, not on the length of the history.

use std::collections::{HashMap, VecDeque};

use std::path::PathBuf;

use anyhow::Result;

use super::Overview;
use super::StatusReader;
use super::changes::{ChangeGroup, TaskIndex, review_order};
use crate::model::{Event, MemberName, Message, Prompt, Task, TaskId, Tone, text};
use crate::store::{Changed, Summary, Watch};
use crate::team::Team;

/// How many of the latest messages are kept, and how many bytes of each.
const MESSAGES: usize = 100;
const MESSAGE_BYTES: usize = 32 << 10;

pub struct TeamView {
    pub overview: Overview,
    /// Every task, the open ones first and then the newest.
    pub order: Vec<TaskId>,
    /// Every task again, with those that need the user first.
    pub changes: Vec<(TaskId, ChangeGroup)>,
    /// This is `None` until [`Monitor::set_index`] is called.
    pub index: Option<TaskIndex>,
    /// Only those that [`Monitor::read_tasks`] was last asked for.
    pub tasks: HashMap<TaskId, TaskView>,
    /// The newest first.
    pub mail: VecDeque<MailView>,
    /// These grow whenever a task, or a message, changes.
    pub tasks_revision: u64,
    pub mail_revision: u64,
}

pub struct TaskView {
    pub task: Task,
    /// Its blockers that are still open.
    pub waits_for: Vec<TaskId>,
    /// It no longer applies to the user's branch.
    pub conflicts: bool,
}

pub struct MailView {
    pub message: Message,
    pub delivered: bool,
}

pub struct Monitor {
    team: Team,
    summary: Summary,

    /// Whose runners lived at the last look.
    alive: Vec<bool>,
    team_view: TeamView,
}

impl TeamView {
    /// Returns the changes that have every word of `search`, which must be in lower case. Without
    /// an index, that is all of them.
    pub fn changes_with(&self, search: &str) -> impl Iterator<Item = (TaskId, ChangeGroup)> {
        let matches = move |id| self.index.as_ref().is_none_or(|index| index.matches(id, search));
        self.changes.iter().copied().filter(move |(id, _)| matches(*id))
    }
    pub fn prompts(&self) -> impl Iterator<Item = (&MemberName, &Prompt)> {
        let members = self.overview.members.iter();
        members.flat_map(|it| it.prompts.iter().map(|prompt| (&it.name, prompt)))
    }
}

impl TaskView {
    pub fn label(&self) -> (&'static str, Tone) {
        self.task.label(!self.waits_for.is_empty(), self.conflicts)
    }
}

impl MailView {
    fn new(message: &Message, delivered: bool) -> Self {
        let text = text::opening(&message.text, MESSAGE_BYTES, "see `paneteam log --json`");
        Self { message: Message { text: text.into_owned(), ..message.clone() }, delivered }
    }
}

impl StatusReader<'_> {
    /// `wake` is called from another thread when it is time for [`Monitor::look`].
    pub fn watch(&self, wake: impl Fn() + Send + 'static) -> Watch {
        Watch::new(&self.team.store, wake)
    }

    pub fn monitor(&self) -> Result<Monitor> {
        let mut summary = self.team.store.summary()?;
        let overview = self.overview_from(&mut summary, |_| {})?;
        let store = &self.team.store;
        let messages: Vec<_> = store.change(|change| {
            summary
                .messages()
                .take(MESSAGES)
                .filter_map(|id| change.message(id).transpose())
                .collect()
        })?;
        let mail =
            messages.iter().map(|it| MailView::new(it, !store.is_unread(&it.to, it.id))).collect();
        // Another monitor of the same team starts from another number.
        let first_revision = jiff::Timestamp::now().as_microsecond().unsigned_abs();
        let team_view = TeamView {
            overview,
            order: summary.board.all().collect(),
            changes: review_order(&summary.board, &summary.team_branch, None),
            index: None,
            tasks: HashMap::new(),
            mail,
            tasks_revision: first_revision,
            mail_revision: first_revision,
        };
        Ok(Monitor { team: self.team.clone(), summary, alive: Vec::new(), team_view })
    }
}

impl Monitor {
    pub fn team(&self) -> &Team {
        &self.team
    }

    pub fn team_view(&self) -> &TeamView {
        &self.team_view
    }

    /// Returns the paths whose changes [`Self::look`] has to be told of.
    pub fn paths(&self) -> Vec<PathBuf> {
        let store = &self.team.store;
        let members = self.team.names().map(|name| store.member_dir(name));
        members.chain([store.journal_path(), store.record_path()]).collect()
    }

    /// Brings the view up to date, and says whether it had to. With nothing new it is cheap. A
    /// runner that is killed changes no file, so the caller has to look out for that too.
    /// Refuses once the team has been removed.
    pub fn look(&mut self, changed: &Changed) -> Result<bool> {
        let store = &self.team.store;
        let alive: Vec<_> = self.team.names().map(|name| store.is_alive(name)).collect();
        if alive == self.alive
            && !changed.touches(store.state_dir())
            && !store.has_grown(self.summary.cursor)
        {
            return Ok(false);
        }
        self.alive = alive;
        self.refresh().or_else(|error| self.team.store.reopen().and(Err(error))).map(|()| true)
    }

    /// Puts the index in the view, and keeps it up to date from then on.
    pub fn set_index(&mut self, index: TaskIndex) -> Result<()> {
        self.team_view.index = Some(index);
        self.refresh()
    }

    /// Puts these tasks in the view, and no others. Only new and changed ones are read.
    pub fn read_tasks(&mut self, wanted: &[TaskId]) -> Result<()> {
        let tasks = &mut self.team_view.tasks;
        tasks.retain(|id, _| wanted.contains(id));
        let missing: Vec<_> = wanted.iter().filter(|id| !tasks.contains_key(id)).collect();
        if !missing.is_empty() {
            let found: Vec<_> = self.team.store.change(|change| {
                missing.iter().filter_map(|&&id| change.task(id).transpose()).collect()
            })?;
            tasks.extend(
                found
                    .into_iter()
                    .map(|task| (task.id, TaskView { task, waits_for: vec![], conflicts: false })),
            );
        }
        for view in tasks.values_mut() {
            view.waits_for = self.summary.board.open_among(&view.task.blocked_by).collect();
            view.conflicts = self.team_view.overview.landing.conflicts_of(view.task.id).is_some();
        }
        Ok(())
    }

    fn refresh(&mut self) -> Result<()> {
        self.team.store.refresh()?;
        let (
            store,
            TeamView {
                overview,
                order,
                changes,
                index,
                tasks,
                mail,
                tasks_revision,
                mail_revision,
            },
        ) = (&self.team.store, &mut self.team_view);
        let conflict = overview.landing.conflict.clone();
        *overview = self.team.status().overview_from(&mut self.summary, |event| {
            if let Some(id) = event.task_id() {
                tasks.remove(&id);
                *tasks_revision += 1;
            }
            *mail_revision += u64::from(follow_mail(mail, event));
        })?;
        *tasks_revision += u64::from(conflict != overview.landing.conflict);
        *order = self.summary.board.all().collect();
        index.iter_mut().try_for_each(|index| index.catch_up(store))?;
        *changes = review_order(&self.summary.board, &self.summary.team_branch, index.as_ref());
        Ok(())
    }
}

/// Returns whether the event is about mail.
fn follow_mail(mail: &mut VecDeque<MailView>, event: &Event) -> bool {
    match event {
        Event::Mail { message, .. } => {
            mail.push_front(MailView::new(message, false));
            mail.truncate(MESSAGES);
        }
        Event::Delivered { ids, .. } => {
            mail.iter_mut().for_each(|it| it.delivered |= ids.contains(&it.message.id));
        }
        _ => return false,
    }
    true
}
