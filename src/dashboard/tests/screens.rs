//! These tests check what the dashboard looks like. `INSTA_UPDATE=always` rewrites the snapshots.

use insta::assert_snapshot;
use ratatui::style::Color;

use super::*;
use crate::actions::Action;
use crate::model::{PlanWindow, PlanWindows, Refusal};

const PANE: &str =
    "\x1b[32m●\x1b[0m Read \x1b]8;;file:///a\x1b\\schema.sql\x1b]8;;\x1b\\ (40 lines)\n\n\n❯\n\n";
const HOSTILE: &str = "\x1b[2J\x1b]0;x\x07\u{9b}1m#(id)<b>\r\nend";

fn with_preview() -> Session {
    let mut session = Session::new(shop());
    session.app.set_preview(name("lead"), Some(PANE.to_owned()));
    session
}

#[test]
fn at_80_by_24_and_wide() {
    assert_snapshot!("narrow", with_preview().render(80, 24, true));
    assert_snapshot!("wide", with_preview().render(140, 24, true));
}

#[test]
fn overlays_and_a_refusal() {
    for (snapshot, keys) in [("help", "?"), ("message", "jmUse cents"), ("stop", "js")] {
        let mut session = with_preview();
        session.press_keys(keys);
        assert_snapshot!(snapshot, session.render(80, 24, true));
    }
    let mut session = with_preview();
    session.press_keys("\tjj");
    let refusal = Refusal::new("api has no pane", "see `paneteam status`");
    session.app.finish(&Action::Jump(name("api")), &Err(refusal.into()));
    assert_snapshot!("refusal", session.render(80, 24, true));
}

#[test]
fn a_long_tool_call_scrolls_to_its_end() {
    let mut session = with_preview();
    let script: Vec<_> = (1..=20).map(|step| format!("step {step}")).collect();
    session.update(|team_view| {
        team_view.overview.members[2].state = State::Waiting;
        team_view.overview.members[2].prompts =
            vec![prompt("3f9a1c", &script.join("\n")), prompt("77b0e2", "git push")];
    });
    session.press_keys("p");
    assert_snapshot!("prompt", session.render(80, 24, true));
    session.press_keys("JJJ");
    assert!(session.render(80, 24, true).to_string().contains("step 20"));
}

#[test]
fn colours_are_the_terminals_own_and_no_color_has_none() {
    let colours = |colours| {
        let screen = with_preview().render(80, 24, colours);
        Vec::from_iter(screen.buffer().content.iter().flat_map(|cell| [cell.fg, cell.bg]))
    };
    assert!(colours(true).contains(&Color::Green));
    assert!(!colours(true).iter().any(|it| matches!(it, Color::Rgb(..) | Color::Indexed(16..))));
    assert!(colours(false).iter().all(|it| *it == Color::Reset));
    assert_snapshot!("no_color", format!("{:?}", with_preview().render(60, 16, false).buffer()));
}

/// Builds a team that has `text` wherever text can come from outside.
fn with_text(text: &str) -> Session {
    let mut session = Session::new(shop());
    session.update(|team_view| {
        team_view.overview.goal = Some(text.to_owned());
        team_view.overview.members[0].reason = Some(text.to_owned());
        team_view.overview.members[1].prompts =
            vec![Prompt { tool: text.into(), ..prompt("1", text) }];
        let task = &mut team_view.tasks.get_mut(&TaskId(2)).unwrap().task;
        (task.subject, task.owner) = (text.to_owned(), Some(text.to_owned()));
        team_view.mail[0].message.text = text.to_owned();
    });
    session.app.set_preview(name("lead"), Some(text.to_owned()));
    session
}

#[test]
fn wide_characters_keep_the_columns() {
    assert_snapshot!("wide_characters", with_text(&"返金を追加🎉".repeat(9)).render(80, 24, true));
}

#[test]
fn hostile_text_is_shown_as_text_everywhere_and_at_any_size() {
    assert_snapshot!("hostile", with_text(HOSTILE).render(80, 24, true));
    for keys in ["", "p", "\t\t", "\t\t\t", "m", "?", "v", "vi", "vR", "vX", "/", "v?"] {
        let mut session = with_text(HOSTILE);
        session.press_keys(keys);
        session.app.paste(&HOSTILE.repeat(50), &session.team_view);
        for (columns, rows) in [(1, 1), (40, 16), (80, 24), (130, 16), (250, 70)] {
            let screen = session.render(columns, rows, true);
            let acts = |cell: &ratatui::buffer::Cell| cell.symbol().contains(char::is_control);
            assert!(!screen.buffer().content.iter().any(acts), "{keys:?} at {columns}x{rows}");
        }
    }
}

#[test]
fn money_usage_context_and_the_plan_show_where_they_are_known() {
    let mut session = with_preview();
    session.update(|view| {
        let (team, cost) = (&mut view.overview, Some(1.5.into()));
        (team.spent.cost, team.cost_omits) = (cost, vec![name("api")]);
        let lead = &mut team.members[0];
        (lead.spent.cost, lead.spent.usage.output, lead.context) = (cost, Some(50), Some(12));
        let five_hour = Some(PlanWindow { used: 42, resets: ago(-1800) });
        lead.plan = Some(PlanWindows { five_hour, ..PlanWindows::default() });
    });
    let screen = session.render(200, 24, true).to_string();
    assert_eq!(screen.matches("$1.50").count(), 2);
    for part in
        ["$1.50, without api", "context 12% · 50 out · plan: 42% of 5 hours until Mon 11:00"]
    {
        assert!(screen.contains(part), "{screen}");
    }
}
