//! The dashboard is one live screen on which a person watches a team, steers it and reviews its work.
//!
//! `app` and `keys` decide and `view` draws, without I/O. The loop in this file reads the team,
//! draws, and sleeps until a key, a change or the next second. Slow work runs on other threads.

mod app;
mod branch_cache;
mod change_list;
mod console;
mod diff_loader;
mod form;
mod key_names;
mod keys;
mod prompt_keys;
mod selection;
mod task_keys;
#[cfg(test)]
mod tests;
mod view;

use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use anyhow::Result;
use crossterm::event::Event;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::actions::Action;
use crate::actions::MergeCheck;
use crate::model::CaptureTimer;
use crate::model::diff_rows::DiffText;
use crate::model::{BranchStatus, MemberName, Refusal};
use crate::os::OrLog;
use crate::store::Watch;
use crate::team::{Monitor, TaskIndex, Team};
use app::{App, Effect};
use console::{Console, Screen, Waker};
use diff_loader::DiffRequest;
use view::View;

/// No time is shown more precisely than this.
const TICK: Duration = Duration::from_secs(1);

#[derive(Debug, PartialEq)]
pub enum Exit {
    Quit,
    /// The team's session now shows the pane that the person chose.
    Jumped,
}

enum ThreadResult {
    Done(Action, Result<String>),
    Screen(MemberName, Option<String>),
    Branch(MemberName, Option<BranchStatus>),
    Diff(DiffRequest, DiffText),
    Index(Result<TaskIndex>),
    MergeCheck(Result<MergeCheck>),
}

pub struct Dashboard {
    monitor: Monitor,
    watch: Watch,
    app: App,
    capture_timer: CaptureTimer,
    has_asked_for_index: bool,
    console: Console,
    waker: Waker,
    sender: Sender<ThreadResult>,
    results: Receiver<ThreadResult>,
}

impl Dashboard {
    /// `toggle_key` is tmux's name for one more key that quits.
    pub fn open(team: &Team, toggle_key: Option<&str>) -> Result<Self> {
        let ((console, waker), (sender, results)) = (Console::new()?, mpsc::channel());
        let on_change = waker.clone();
        let (monitor, watch) =
            (team.status().monitor()?, team.status().watch(move || on_change.wake()));
        let app = App::new(monitor.team_view(), toggle_key.and_then(key_names::parse));
        let capture_timer = CaptureTimer::default();
        Ok(Self {
            monitor,
            watch,
            app,
            capture_timer,
            has_asked_for_index: false,
            console,
            waker,
            sender,
            results,
        })
    }

    pub fn team(&self) -> &Team {
        self.monitor.team()
    }

    /// Takes over the terminal until the person quits or the terminal closes.
    pub fn show(&mut self) -> Result<Exit> {
        if self.console.should_quit() {
            return Ok(Exit::Quit);
        }
        match Screen::take().and_then(|mut screen| self.run(&mut screen)) {
            Err(_) if self.console.should_quit() => Ok(Exit::Quit),
            exit => exit,
        }
    }

    /// Waits for the actions in progress, since a restart must not be left half done.
    pub fn close(mut self) -> Result<()> {
        let mut outcome = Ok(());
        while !self.app.in_progress.is_empty() {
            if let ThreadResult::Done(action, result) = self.results.recv()? {
                self.app.finish(&action, &result);
                outcome = outcome.and(result.map(drop));
            }
        }
        outcome
    }

    fn run(&mut self, screen: &mut Screen) -> Result<Exit> {
        let colours = std::env::var_os("NO_COLOR").is_none_or(|it| it.is_empty());
        let (zone, mut drawn_at, mut is_stale) = (TimeZone::system(), Timestamp::now(), true);
        while !self.console.should_quit() {
            if self.monitor.look(&self.watch.changed_among(&self.monitor.paths()))? {
                self.app.update_selections(self.monitor.team_view());
                self.capture_timer.note_change();
                self.app.branch.note_change();
                is_stale = true;
            }
            while let Ok(result) = self.results.try_recv() {
                let has_jumped = matches!(result, ThreadResult::Done(Action::Jump(_), Ok(_)));
                is_stale |= self.receive(result)?;
                if has_jumped {
                    return Ok(Exit::Jumped);
                }
            }
            let (pause, now) = (self.capture_if_due(), Timestamp::now());
            if is_stale || view::are_times_stale(self.monitor.team_view(), drawn_at, now) {
                (is_stale, drawn_at) = (false, now);
                let visible = self.app.visible_tasks(self.monitor.team_view(), screen.rows()?);
                self.monitor.read_tasks(&visible)?;
                let (app, team_view) = (&self.app, self.monitor.team_view());
                let (view, mut extent) =
                    (View { app, team_view, now, zone: &zone, colours }, app.extent);
                screen.draw(|frame| extent = view.draw(frame))?;
                (self.app.extent, self.app.scroll) =
                    (extent, self.app.scroll.min(extent.max_scroll));
            }
            if self.app.is_reviewing {
                self.load_for_review(screen.columns()?);
            }
            let Some(event) = self.console.wait(pause)? else { continue };
            is_stale = true;
            match event {
                Event::Key(key) => match self.app.press(key, self.monitor.team_view()) {
                    Some(Effect::Quit) => break,
                    Some(Effect::Start(action)) => self.start(action),
                    Some(Effect::CheckMerge) => {
                        self.spawn(|team| ThreadResult::MergeCheck(MergeCheck::run(&team)));
                    }
                    None => {}
                },
                Event::Paste(text) => self.app.paste(&text, self.monitor.team_view()),
                _ => self.capture_timer.note_change(),
            }
        }
        Ok(Exit::Quit)
    }

    /// Returns whether the screen has to be drawn again.
    fn receive(&mut self, result: ThreadResult) -> Result<bool> {
        match result {
            ThreadResult::Done(action, result) => self.app.finish(&action, &result),
            ThreadResult::Branch(member, work) => {
                self.app.branch.store(member, work, Instant::now())
            }
            ThreadResult::Screen(member, text) => {
                let is_new = self.app.set_preview(member, text);
                self.capture_timer.captured(is_new, Instant::now());
                return Ok(is_new);
            }
            ThreadResult::Diff(request, text) => self.app.diff.store(request, text, Instant::now()),
            ThreadResult::Index(Ok(index)) => {
                self.monitor.set_index(index)?;
                self.app.update_selections(self.monitor.team_view());
            }
            ThreadResult::Index(Err(error)) => self.app.show_error(&error),
            ThreadResult::MergeCheck(check) => self.app.finish_merge_check(check),
        }
        Ok(true)
    }

    /// Starts to load the index of tasks and the selected change's diff, if they are due.
    fn load_for_review(&mut self, screen_columns: u16) {
        if !std::mem::replace(&mut self.has_asked_for_index, true) {
            self.spawn(|team| ThreadResult::Index(team.status().task_index()));
        }
        let Some(selected) = self.app.task(self.monitor.team_view()) else { return };
        let columns = view::diff_columns(screen_columns);
        if let Some(request) = self.app.diff.begin(&selected.task, columns, Instant::now()) {
            let task = selected.task.clone();
            self.spawn(move |team| {
                ThreadResult::Diff(request, diff_loader::load(&team, &task, request))
            });
        }
    }

    /// Starts to fetch the selected member's branch and screen if due. Returns how long to sleep.
    fn capture_if_due(&mut self) -> Duration {
        let Some(member) = self.app.previewed_member(self.monitor.team_view()) else { return TICK };
        let has_branches = self.monitor.team().record().repo.is_some();
        if has_branches && self.app.branch.begin(&member.name, member.state, Instant::now()) {
            let name = member.name.clone();
            self.spawn(move |team| {
                ThreadResult::Branch(name.clone(), team.worktrees().branch_of(&name))
            });
        }
        match self.capture_timer.wait(&member.name, member.state, Instant::now()) {
            Some(Duration::ZERO) => {
                let name = member.name.clone();
                self.capture_timer.begin();
                self.spawn(move |team| {
                    let screen = match team.panes().peek(name.as_str(), true) {
                        // The member has no pane.
                        Err(error) if error.is::<Refusal>() => None,
                        screen => screen.or_log("read a member's screen"),
                    };
                    ThreadResult::Screen(name, screen.map(|(_, text)| text))
                });
                TICK
            }
            wait => wait.map_or(TICK, |wait| wait.min(TICK)),
        }
    }

    fn start(&mut self, action: Action) {
        self.app.start(&action);
        self.spawn(move |team| {
            let result = action.perform(team);
            ThreadResult::Done(action, result)
        });
    }

    fn spawn(&self, work: impl FnOnce(Team) -> ThreadResult + Send + 'static) {
        let (team, sender, waker) = (self.team().clone(), self.sender.clone(), self.waker.clone());
        std::thread::spawn(move || {
            let _closed = sender.send(work(team));
            waker.wake();
        });
    }
}
