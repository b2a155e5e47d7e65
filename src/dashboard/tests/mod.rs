//! These tests press keys in a dashboard that shows a made-up team at a fixed time.

mod keys;
mod review;
mod screens;

use crossterm::event::{KeyCode, KeyEvent};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use serde_json::json;

use super::app::{App, Effect};
use super::view::View;
use crate::model::{
    AgentKind, Board, MemberName, Message, MessageId, Prompt, Spending, State, Task, TaskId,
    TaskStatus,
};
use crate::team::{ChangeGroup, MailView, MemberView, Overview, TaskView, TeamView};

fn ago(seconds: i64) -> Timestamp {
    "2026-03-02T10:30:00Z".parse::<Timestamp>().unwrap() - SignedDuration::from_secs(seconds)
}

fn name(text: &str) -> MemberName {
    text.parse().unwrap()
}

fn member(called: &str, state: State, seconds: i64, task: Option<u64>, tokens: u64) -> MemberView {
    MemberView {
        host: None,
        name: name(called),
        question: None,
        agent: AgentKind::Claude,
        lead: called == "lead",
        spawned_by: None,
        paused: false,
        state,
        reason: None,
        need: None,
        prompts: Vec::new(),
        since: Some(ago(seconds)),
        pid: None,
        pane: None,
        conversation: None,
        folder: "/shop".into(),
        task: task.map(TaskId),
        unread: 0,
        spent: Spending { tokens, ..Spending::default() },
        context: None,
        plan: None,
        last_output: None,
        work: None,
    }
}

fn task(id: u64, subject: &str, status: TaskStatus, owner: &str, after: &[u64]) -> Task {
    let (owner, blocked_by) = (Some(owner.to_owned()), after.iter().copied().map(TaskId).collect());
    Task { status, owner, blocked_by, ..Task::new(TaskId(id), subject.to_owned()) }
}

fn mail(id: u64, from: &str, to: &str, text: &str) -> MailView {
    let message = Message::new(name(from), &name(to), text.to_owned());
    let sent = ago(600 - 60 * id as i64);
    MailView { message: Message { id: MessageId(id), sent, ..message }, delivered: id < 3 }
}

fn prompt(id: &str, command: &str) -> Prompt {
    let (id, tool, input) = (id.to_owned(), "Bash".to_owned(), json!({ "command": command }));
    Prompt { id, tool, input, since: ago(7), is_question: false, denied_at: None }
}

fn shop() -> TeamView {
    let tasks = [
        task(1, "Design the refund schema", TaskStatus::Completed, "api", &[]),
        task(2, "Add POST /refunds", TaskStatus::InProgress, "api", &[1]),
        task(3, "Add the refund button", TaskStatus::InProgress, "web", &[1]),
        task(4, "Run the suite", TaskStatus::Pending, "", &[1, 2, 3]),
    ];
    let mut board = Board::default();
    tasks.iter().for_each(|task| board.put(task));
    let view = |task: Task| {
        (
            task.id,
            TaskView {
                waits_for: board.open_among(&task.blocked_by).collect(),
                conflicts: false,
                task,
            },
        )
    };
    TeamView {
        tasks_revision: 0,
        mail_revision: 0,
        overview: Overview {
            landing: Default::default(),
            team: "shop".parse().unwrap(),
            folder: "/shop".into(),
            goal: Some("Add refunds".to_owned()),
            needs_recovery: false,
            members: vec![
                member("lead", State::Idle, 3900, None, 950),
                member("api", State::Working, 190, Some(2), 1_250_000),
                member("web", State::Working, 7, Some(3), 48_200),
            ],
            tasks: board.counts(),
            spent: Spending { tokens: 1_299_150, ..Spending::default() },
            cost_omits: Vec::new(),
            work: None,
            problems: Vec::new(),
            token_budget: None,
            cost_budget: None,
            plan_limit: None,
            unread: 0,
        },
        order: board.all().collect(),
        changes: board.all().map(|id| (id, ChangeGroup::Underway)).collect(),
        index: None,
        tasks: tasks.map(view).into(),
        mail: [
            mail(3, "web", "api", "Is the amount in cents?"),
            mail(2, "api", "lead", "The schema is in."),
            mail(1, "user", "lead", "Add refunds"),
        ]
        .into(),
    }
}

struct Session {
    app: App,
    team_view: TeamView,
}

impl Session {
    fn new(team_view: TeamView) -> Self {
        Self { app: App::new(&team_view, None), team_view }
    }

    /// Presses a key for each character, and returns the effects.
    fn press_keys(&mut self, keys: &str) -> Vec<Effect> {
        let code = |c| match c {
            '\n' => KeyCode::Enter,
            '\t' => KeyCode::Tab,
            '\x1b' => KeyCode::Esc,
            c => KeyCode::Char(c),
        };
        keys.chars()
            .filter_map(|c| self.app.press(KeyEvent::from(code(c)), &self.team_view))
            .collect()
    }

    fn update(&mut self, change: impl FnOnce(&mut TeamView)) {
        change(&mut self.team_view);
        self.app.update_selections(&self.team_view);
    }

    fn render(&self, columns: u16, rows: u16, colours: bool) -> TestBackend {
        let (app, team_view) = (&self.app, &self.team_view);
        let view = View { app, team_view, now: ago(0), zone: &TimeZone::UTC, colours };
        let mut terminal = Terminal::new(TestBackend::new(columns, rows)).unwrap();
        terminal.draw(|frame| _ = view.draw(frame)).unwrap();
        terminal.backend().clone()
    }
}
