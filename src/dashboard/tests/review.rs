//! These tests check the review screen's keys, and what it looks like.

use std::time::Instant;

use insta::assert_snapshot;
use ratatui::style::Color;

use super::*;
use crate::actions::Action;
use crate::actions::MergeCheck;
use crate::dashboard::diff_loader::DiffCache;
use crate::dashboard::view::diff_columns;
use crate::model::diff_rows::{DiffText, RowKind};
use crate::model::{LandingStage, Review};
use crate::team::TaskIndex;

const DIFF: &str = "diff --git db/a b.sql db/a b.sql\nindex 1..2 100644\n--- db/a b.sql\n\
    +++ db/a b.sql\n@@ -1,2 +1,2 @@\n create table refunds (\r\n--- in euros\n+\x1b[2J\tcents\r\n\
    diff --git logo.png logo.png\nBinary files logo.png and logo.png differ\n";

/// Tasks 1 to 3 are in review, 4 has failed, 5 has landed, and 6 has changed nothing.
fn morning() -> Session {
    let (mut team_view, mut index) = (shop(), TaskIndex::default());
    let subjects =
        ["Add the table", "Add the route", "Add the button", "Mail it", "Log it", "Tidy"];
    (team_view.changes, team_view.order) = (Vec::new(), (1..=6).map(TaskId).collect());
    for (id, subject) in (1..).zip(subjects) {
        let mut task = task(id, subject, TaskStatus::InProgress, "api", &[]);
        let group = match id {
            1..=3 => {
                task.submit(&name("api"), &[], Some("It is done.\x1b[2J".to_owned())).unwrap();
                let reviewer = MemberName::user();
                task.set_review(Review {
                    reviewer,
                    gated: None,
                    is_handed_over: true,
                    accepted: None,
                });
                ChangeGroup::ToReview
            }
            4 => task.fail("no database".to_owned()).map(|()| ChangeGroup::Stuck).unwrap(),
            _ => {
                let (stage, group) = match id {
                    5 => (LandingStage::Landed, ChangeGroup::ToMerge),
                    _ => (LandingStage::NoChange, ChangeGroup::NoChange),
                };
                (task.status, task.meta_mut().stage) = (TaskStatus::Completed, Some(stage));
                group
            }
        };
        index.put(&task);
        team_view.changes.push((task.id, group));
        team_view.tasks.insert(task.id, TaskView { task, waits_for: Vec::new(), conflicts: false });
    }
    team_view.index = Some(index);
    Session::new(team_view)
}

impl Session {
    /// Starts each action that the keys ask for, and leaves it in progress.
    fn start_actions(&mut self, keys: &str) {
        for key in keys.split_inclusive(|_| true) {
            if let [Effect::Start(action)] = &self.press_keys(key)[..] {
                self.app.start(action);
            }
        }
    }

    fn load_diff(&mut self, diff: &str, width: u16) {
        let (task, columns) = (&self.app.task(&self.team_view).unwrap().task, diff_columns(width));
        let request = self.app.diff.begin(task, columns, Instant::now()).unwrap();
        self.app.diff.store(request, DiffText::parse(diff, columns), Instant::now());
    }
}

#[test]
fn the_stages_and_a_diff_at_80_by_24_and_wide() {
    let mut session = morning();
    assert_snapshot!("stages", session.render(80, 24, true));
    session.press_keys("v");
    for (snapshot, width) in [("narrow", 80), ("wide", 140)] {
        session.load_diff(DIFF, width);
        let screen = session.render(width, 24, true);
        assert!(screen.buffer().content.iter().any(|cell| cell.fg == Color::Indexed(1)));
        assert_snapshot!(snapshot, screen);
    }
}

#[test]
fn a_verdict_moves_on_to_the_next_change_that_waits() {
    let mut session = morning();
    session.start_actions("vjARToo big\nATADyD");
    let expected = [
        Action::Accept(TaskId(2)),
        Action::Reject { task: TaskId(3), comment: "Too big".into() },
        Action::Accept(TaskId(1)),
        Action::Retry(TaskId(4)),
        Action::Drop(TaskId(5)),
    ];
    assert_eq!(session.app.in_progress, expected);
    assert!(session.app.overlay.is_none(), "a task gets one verdict at a time");
}

#[test]
fn destructive_keys_take_a_yes_and_keep_their_task() {
    let mut session = morning();
    assert_eq!(session.press_keys("vDnF\nX\x1bR\x1bTy"), []);
    session.press_keys("D");
    session.update(|team_view| _ = team_view.changes.remove(0));
    let expected = [Action::Drop(TaskId(1)), Action::Fail(TaskId(2)), Action::Remove(TaskId(2))];
    assert_eq!(session.press_keys("yFyXy"), expected.map(Effect::Start));
}

#[test]
fn a_merge_takes_a_yes_after_its_check_is_shown() {
    let (mut session, tasks) =
        (morning(), vec![crate::actions::SeenChange { task: TaskId(5), commit: None }]);
    let check =
        MergeCheck { into: "main".into(), tasks, other_commits: None, summary: "One".into() };
    assert_eq!(session.press_keys("vBy"), [Effect::CheckMerge]);
    session.app.finish_merge_check(Ok(check.clone()));
    assert_eq!(session.press_keys("yB"), [Effect::CheckMerge]);
    session.app.finish_merge_check(Ok(check.clone()));
    assert_eq!(session.press_keys("y"), [Effect::Start(Action::Merge(check))]);
}

#[test]
fn a_search_narrows_the_list_until_escape() {
    let mut session = morning();
    let listed =
        |session: &Session| Vec::from_iter(session.app.changes.rows.iter().map(|it| it.0.0));
    assert_eq!(session.press_keys("/REVIEW Ro\nA"), [Effect::Start(Action::Accept(TaskId(2)))]);
    assert_eq!(listed(&session), [2]);
    session.press_keys("\x1b");
    assert_eq!((listed(&session).len(), session.app.changes.selected()), (6, Some(TaskId(2))));
    assert_eq!(session.press_keys("/nothing\nAXy"), []);
}

#[test]
fn the_pause_key_is_for_the_selected_member_or_else_the_team() {
    let mut session = morning();
    session.update(|team_view| team_view.overview.members[0].paused = true);
    let expected = [Action::Resume(Some(name("lead"))), Action::Pause(None)];
    assert_eq!(session.press_keys("PvP"), expected.map(Effect::Start));
}

#[test]
fn a_long_diff_scrolls_by_file_and_a_long_line_wraps() {
    let mut session = morning();
    session.press_keys("v");
    let long = format!("diff --git a a\n@@ -0,0 +1 @@\n+{}\n", "返".repeat(2000));
    session.load_diff(&format!("{long}{DIFF}"), 80);
    assert!(!session.render(80, 24, true).to_string().contains("logo.png"));
    session.press_keys("]]");
    assert!(session.render(80, 24, true).to_string().contains("logo.png"));
    let rows = DiffText::parse(&long, 76).rows;
    assert_eq!(
        rows.iter().filter(|(kind, _)| *kind == RowKind::Added).count(),
        2000_usize.div_ceil(37)
    );
}

#[test]
fn a_late_diff_is_not_shown_for_another_task_or_revision() {
    let (mut cache, now) = (DiffCache::default(), Instant::now());
    let [first, mut second] = [1, 2].map(|id| task(id, "Work", TaskStatus::Completed, "api", &[]));
    let [slow, quick] = [&first, &second].map(|task| cache.begin(task, 76, now).unwrap());
    cache.store(quick, DiffText::parse(DIFF, 76), now);
    cache.store(slow, DiffText::default(), now);
    assert_eq!(cache.of(&second).map(|it| (it.files.len(), it.added, it.removed)), Some((2, 1, 1)));
    second.meta_mut().rev += 1;
    assert_eq!((cache.of(&first), cache.of(&second)), (None, None));
}

#[test]
fn a_change_of_direction_is_written_out() {
    let mut session = morning();
    session.press_keys("v");
    session.load_diff("diff --git a a\n@@ -0,0 +1 @@\n+if user\u{202e} is root\n", 80);
    assert!(session.render(80, 24, true).to_string().contains(r"+if user\u{202e} is root"));
}

#[test]
fn removing_a_task_in_review_warns_of_its_change() {
    let mut session = morning();
    session.press_keys("vX");
    assert!(session.render(80, 24, true).to_string().contains("its change can no longer be"));
}
